#include "core/statistics/information.h"

#include "core/training/conditionals.h"
#include "core/training/summands.h"
#include "core/units.h"

namespace mrf::core {
namespace {

struct Term {
  uint32_t place;
  double multiple;
};

// The feature map both ways round.
struct TermLists {
  TermLists(const Features& features, const Example& example)
      : by_weight(features.weight_count), by_entry(Graph(example.graph).entry_total()) {
    for_each_term(features, example, [&](size_t entry, size_t weight, double multiple) {
      by_weight[weight].push_back({static_cast<uint32_t>(entry), multiple});
      by_entry[entry].push_back({static_cast<uint32_t>(weight), multiple});
    });
  }

  std::vector<std::vector<Term>> by_weight;
  std::vector<std::vector<Term>> by_entry;
};

std::vector<double> log_tables_at(const plugin::Job& job, std::span<const double> weights) {
  std::vector<double> log_tables(Graph(job.examples[0]->graph).entry_total());
  fill_tables(Features(job.features), Example(job.examples[0]), weights, log_tables);
  return log_tables;
}

// Sums the counts over the summands; or with a direction, the Hessian products.
class SummandSums {
 public:
  SummandSums(Context context, const plugin::Job& job, std::span<const double> weights)
      : context_(context),
        log_tables_(log_tables_at(job, weights)),
        cache_(job.backend, job.memory_limit),
        summands_(context, cache_, patient(job), job.training_examples(), MRF_COUNTS | MRF_HESSIAN_PRODUCT,
                  static_cast<double>(weights.size() + 1)) {
    double seconds = 0;
    for (const Summand& summand : summands_.all()) {
      seconds += summands_.estimate(summand).seconds * static_cast<double>(summand.row_count * weights.size());
    }
    if (summands_.kind() != MRF_KIND_EXACT)
      throw Error(MRF_TOO_LARGE, "they need exact inference, or the method pseudo");
    if (seconds > kPatience * job.time_limit) {
      throw Error(MRF_TOO_LARGE,
                  "they would take " + say_seconds(seconds) + "; raise the time limit, or use the method pseudo");
    }
  }

  std::vector<double> sum(const double* direction) {
    std::vector<double> total(log_tables_.size());
    std::vector<double> part(total.size());
    mrf_query query = {.size = sizeof(mrf_query),
                       .outputs = direction != nullptr ? MRF_HESSIAN_PRODUCT : MRF_COUNTS,
                       .log_tables = log_tables_.data(),
                       .direction = direction};
    Notes unheard;
    for (const Summand& summand : summands_.all()) {
      const Signature& signature = summands_.signature(summand);
      const Lease lease(cache_, signature, nullptr, context_);
      for (size_t row = 0; row < summand.row_count; ++row) {
        context_.throw_if_stopped();
        query.evidence = summand.evidence + row * signature.structure->graph().variable_count;
        mrf_answer answer = {.size = sizeof(mrf_answer)};
        (direction != nullptr ? answer.hessian_product : answer.counts) = part.data();
        lease.run(context_, query, answer, unheard);
        const double weight = summand.weight * (summand.row_weights != nullptr ? summand.row_weights[row] : 1);
        for (size_t entry = 0; entry < total.size(); ++entry) total[entry] += weight * part[entry];
      }
    }
    return total;
  }

 private:
  static constexpr double kPatience = 10;  // In time limits.

  // Rows differ widely in cost, so only their sum is judged.
  static plugin::Job patient(plugin::Job job) {
    job.time_limit *= kPatience * static_cast<double>(job.examples[0]->row_count);
    return job;
  }

  Context context_;
  std::vector<double> log_tables_;
  ProgramCache cache_;
  Summands summands_;
};

// One part of the logit of one state.
struct StateTerm : Term {
  size_t state;
};

void add_conditional(const Conditionals::Distribution& distribution, std::span<const StateTerm> terms, double weight,
                     Eigen::MatrixXd& hessian, double* score) {
  const std::span<const double> shares = distribution.probabilities;
  for (const StateTerm& first : terms) {
    score[first.place] += first.multiple * (shares[first.state] - (first.state == distribution.seen ? 1 : 0));
    const double scale = weight * first.multiple * shares[first.state];
    double* column = hessian.col(first.place).data();
    for (const StateTerm& second : terms) {
      column[second.place] += scale * second.multiple * ((first.state == second.state ? 1 : 0) - shares[second.state]);
    }
  }
}

}  // namespace

Information likelihood_information(Context context, const plugin::Job& job, std::span<const double> weights) {
  const Features features(job.features);
  const Example example(job.examples[0]);
  const TermLists terms(features, example);
  const auto count = std::ssize(weights);
  Information information = {Eigen::VectorXd::Zero(count), Eigen::MatrixXd::Zero(count, count)};
  SummandSums sums(context, job, weights);
  std::vector<double> residuals = sums.sum(nullptr);
  add_row_counts(example, WhichRows::kComplete, -1, residuals);
  add_gradient(features, example, residuals, {information.gradient.data(), weights.size()});
  std::atomic<size_t> done = 0;
  context.parallel_for(weights.size(), [&](size_t weight, uint32_t /*worker*/) {
    std::vector<double> direction(residuals.size());
    for (const Term& term : terms.by_weight[weight]) direction[term.place] += term.multiple;
    add_gradient(features, example, sums.sum(direction.data()),
                 {information.hessian.data() + weight * weights.size(), weights.size()});
    context.progress("standard errors", static_cast<double>(++done) / static_cast<double>(count));
  });
  return information;
}

Information information_by_differences(Context context, Loss& loss, std::span<const double> weights,
                                       const Eigen::VectorXd& steps) {
  const auto gradient_at = [&](ptrdiff_t weight, double step) {
    std::vector<double> moved(weights.begin(), weights.end());
    moved[weight] += step;
    Eigen::VectorXd gradient(moved.size());
    loss.evaluate(moved, {gradient.data(), moved.size()});
    return gradient;
  };
  Eigen::MatrixXd columns(steps.size(), steps.size());
  for (ptrdiff_t weight = 0; weight < steps.size(); ++weight) {
    context.progress("standard errors", static_cast<double>(weight) / static_cast<double>(steps.size()));
    columns.col(weight) =
        (gradient_at(weight, steps[weight]) - gradient_at(weight, -steps[weight])) / (2 * steps[weight]);
  }
  return {gradient_at(0, 0), columns};
}

Information pseudo_likelihood_information(Context context, const plugin::Job& job, std::span<const double> weights) {
  constexpr size_t kRowsAtOnce = 128;
  const Example example(job.examples[0]);
  const TermLists terms(Features(job.features), example);
  const Conditionals conditionals{Graph(example.graph)};
  const std::vector<double> log_tables = log_tables_at(job, weights);
  const auto count = std::ssize(weights);
  Information information = {Eigen::VectorXd::Zero(count), Eigen::MatrixXd::Zero(count, count),
                             Eigen::MatrixXd::Zero(count, count)};
  Conditionals::Scratch scratch;
  std::vector<StateTerm> logit_terms;
  for (size_t first = 0; first < example.row_count; first += kRowsAtOnce) {
    context.progress("standard errors", static_cast<double>(first) / static_cast<double>(example.row_count));
    Eigen::MatrixXd scores = Eigen::MatrixXd::Zero(count, kRowsAtOnce);
    for (size_t row = first; row < std::min<size_t>(first + kRowsAtOnce, example.row_count); ++row) {
      context.throw_if_stopped();
      auto score = scores.col(static_cast<ptrdiff_t>(row - first));
      conditionals.log_probability(log_tables.data(), example.row(row).data(), scratch, [&](const auto& distribution) {
        logit_terms.clear();
        distribution.for_each_entry([&](size_t state, size_t entry) {
          for (const Term& term : terms.by_entry[entry]) logit_terms.push_back({term, state});
        });
        add_conditional(distribution, logit_terms, example.row_weight(row), information.hessian, score.data());
      });
      information.gradient += example.row_weight(row) * score;
      score *= std::sqrt(example.row_weight(row));
    }
    information.score_covariance.selfadjointView<Eigen::Lower>().rankUpdate(scores);
  }
  return information;
}

}  // namespace mrf::core
