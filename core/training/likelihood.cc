#include "core/training/likelihood.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/training/optimiser.h"

namespace mrf::core {
namespace {

constexpr size_t kMostPortions = 64;
constexpr double kPortionSecondsPerSlot = 15e-9;  // Ten times what it costs to add a portion's gradient to the others.
constexpr double kLeastPortionSeconds = 50e-6;

// By attribute: the square of its largest value.
std::vector<double> largest_squares(const Features& features, Examples examples) {
  std::vector<double> largest(features.attribute_count);
  for (const mrf_example* each : examples) {
    const Example example(each);
    for (size_t at = example.attribute_starts[0]; at < example.attribute_starts[example.graph->table_count]; ++at) {
      double& square = largest[example.attributes[at]];
      square = std::max(square, example.value(at) * example.value(at));
    }
  }
  return largest;
}

}  // namespace

Likelihood::Likelihood(Context context, const TrainingJob& job, Examples examples, mrf_outputs outputs,
                       double evaluations)
    : context_(context),
      job_(job),
      features_(job.features),
      examples_(examples),
      outputs_(outputs),
      evaluator_(context, job, examples, outputs, evaluations) {}

template <class Add>
const BySlot& Likelihood::sum_over_portions(const Add& add) {
  // A few portions run at a time, so that there is no gradient in memory for each. The first one's becomes the total.
  const size_t most = std::min<size_t>(context_.threads() == 1 ? 1 : 2 * context_.threads(), portions_.size());
  sums_.resize(most + 1);
  BySlot& total = sums_.front();
  for (size_t first = 0; first < portions_.size(); first += most) {
    const auto sums = std::span(sums_).subspan(first == 0 ? 0 : 1, std::min(most, portions_.size() - first));
    context_.parallel_for(sums.size(), [&](size_t k, uint32_t worker) {
      evaluator_.slots().clear(sums[k]);
      add(portions_[first + k], sums[k].data(), worker);
    });
    parallel_ranges(context_, total.size(), kWeightGrain / 4, [&](size_t begin, size_t end, uint32_t /*worker*/) {
      for (const BySlot& sum : sums.subspan(first == 0 ? 1 : 0)) {
        for (size_t slot = begin; slot < end; ++slot) total[slot] += sum[slot];
      }
    });
  }
  return total;
}

// An example belongs to the portion that has the summand for its own Z.
template <class Add>
const BySlot& Likelihood::sum_over_examples(const Add& add) {
  return sum_over_portions([&](Portion& portion, double* sum, uint32_t /*worker*/) {
    std::vector<double> counts;
    for (const Summand& summand : evaluator_.summands().subspan(portion.begin, portion.end - portion.begin)) {
      if (summand.evidence != nullptr) continue;
      counts.assign(Graph(examples_[summand.example]->graph).entry_total() + kEntryPadding, 0.0);
      add(summand.example, counts, portion, sum);
    }
  });
}

double Likelihood::evaluate(std::span<const double> weights, std::span<double> gradient) {
  const Slots& slots = evaluator().slots();
  slots.pack(context_, weights, packed_weights_.data());
  double loss = -observed_base_;
  loss -= parallel_sum(context_, weights.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < std::min(end, gradient.size()); ++i) gradient[i] = -observed_[i];
    return std::transform_reduce(&weights[begin], weights.data() + end, &observed_[begin], 0.0);
  });
  const BySlot& expected = sum_over_portions(
      [&](Portion& portion, double* sum, uint32_t worker) { evaluate_portion(portion, sum, worker); });
  context_.throw_if_stopped();  // A backend that was cut short may have given a poor answer.
  evaluator_.end_round();

  if (!gradient.empty()) slots.unpack(context_, expected.data(), gradient);
  for (const Portion& portion : portions_) loss += portion.loss;
  return (outputs_ & MRF_LOG_Z) != 0 ? loss : kUnknown;
}

// Summands of one example that follow each other share its tables, and one pass of the chain rule.
void Likelihood::evaluate_portion(Portion& portion, double* sum, uint32_t worker) {
  const std::span<const Summand> summands = evaluator_.summands();
  const std::vector<double>& counts = evaluator_.counts(worker);
  std::vector<double> weighted_counts;
  std::optional<Lease> lease;
  double loss = 0;
  mrf_quality quality = MRF_EXACT;
  for (size_t begin = portion.begin, end = begin; begin < portion.end; begin = end) {
    const size_t example = summands[begin].example;
    while (end < portion.end && summands[end].example == example) ++end;
    const bool alone = end == begin + 1;
    evaluator_.load(example, packed_weights_, worker);
    weighted_counts.assign(alone ? 0 : counts.size(), 0.0);
    for (size_t index = begin; index < end; ++index) {
      const mrf_answer answer = evaluator_.evaluate(index, worker, lease);
      loss += summands[index].weight * answer.log_z;
      quality = std::max(quality, answer.quality);
      for (size_t e = 0; e < weighted_counts.size(); ++e) weighted_counts[e] += summands[index].weight * counts[e];
    }
    if (counts.empty()) continue;
    evaluator_.packed(example).add_gradient((alone ? counts : weighted_counts).data(),
                                            alone ? summands[begin].weight : 1, sum);
  }
  portion.loss = loss;
  portion.quality = quality;
}

// After a resume there may have been no evaluation to tell it.
mrf_quality Likelihood::quality() const {
  mrf_quality worst = kind() == MRF_KIND_EXACT ? MRF_EXACT : MRF_CONVERGED;
  for (const Portion& portion : portions_) worst = std::max(worst, portion.quality);
  return worst;
}

Evaluator& Likelihood::evaluator() {
  if (!portions_.empty()) return evaluator_;
  evaluator_.prepare();
  evaluator_.slots().clear(packed_weights_);
  cut_portions();
  sum_complete_rows();
  return evaluator_;
}

double Likelihood::seconds() {
  evaluator_.prepare();
  double total = 0;
  for (const Summand& summand : evaluator_.summands()) total += evaluator_.seconds(summand);
  return total;
}

void Likelihood::cut_portions() {
  const std::span<const Summand> summands = evaluator_.summands();
  const double total = seconds();
  const auto slots = static_cast<double>(evaluator_.slots().size() + 1);
  const double affordable = std::min(total / (kPortionSecondsPerSlot * slots),
                                     static_cast<double>(job_.memory_limit) / 4 / (sizeof(double) * slots));
  const size_t most = std::bit_floor(static_cast<size_t>(std::clamp<double>(affordable, 2, kMostPortions)));
  const double share = std::max(total / static_cast<double>(most), kLeastPortionSeconds);

  double done = 0;
  for (size_t index = 0; index < summands.size(); ++index) {
    if (done >= share * static_cast<double>(portions_.size())) portions_.push_back({.begin = index});
    portions_.back().end = index + 1;
    done += evaluator_.seconds(summands[index]);
  }
}

void Likelihood::sum_complete_rows() {
  const BySlot& observed =
      sum_over_examples([&](size_t index, std::vector<double>& counts, Portion& portion, double* sum) {
        const Example example = evaluator_.example(index);
        add_row_counts(example, WhichRows::kComplete, 1, counts);
        evaluator_.packed(index).add_gradient(counts.data(), 1, sum);
        for (size_t e = 0; example.base != nullptr && e < counts.size(); ++e) {
          if (counts[e] > 0) portion.loss += counts[e] * example.base[e];
        }
      });
  observed_.assign(features_.weight_count, 0.0);
  evaluator_.slots().unpack(context_, observed.data(), observed_);
  for (const Portion& portion : portions_) observed_base_ += portion.loss;
}

const BySlot& Likelihood::feature_squares() {
  evaluator();
  return sum_over_examples([&](size_t index, std::vector<double>& counts, Portion& /*portion*/, double* sum) {
    add_row_counts(evaluator_.example(index), WhichRows::kAll, 1, counts);
    evaluator_.packed(index).add_squares(counts.data(), sum);
  });
}

FeatureScales Likelihood::feature_scales() {
  const BySlot& seen = feature_squares();
  const std::vector<double> largest_values = largest_squares(features_, examples_);
  FeatureScales scales(features_.weight_count);
  for (size_t attribute = 0; attribute < features_.attribute_count; ++attribute) {
    for (size_t term = features_.term_starts[attribute]; term < features_.term_starts[attribute + 1]; ++term) {
      const size_t weight = features_.weight(term);
      const double scale = features_.coefficient(term) * features_.coefficient(term);
      scales.squares[weight] += scale * seen[evaluator_.slots().of(term)];
      scales.largest[weight] = std::max(scales.largest[weight], scale * largest_values[attribute]);
    }
  }
  return scales;
}

std::vector<double> Likelihood::curvatures() {
  return curvatures_from(context_, feature_scales(), job_.conditional != 0);
}

// The second derivative along a weight is its feature's variance under the model. Near the optimum the feature's
// square in the data is a guide to that; one more occurrence, of its largest value, keeps it positive. But among inputs
// the frequent features are sums of rarer ones, and along their differences only the penalty curves. Scaling by all the
// occurrences would leave those directions crawling, so a conditional job takes the cube root of their number.
std::vector<double> curvatures_from(Context context, FeatureScales scales, bool conditional) {
  std::vector<double>& squares = scales.squares;
  parallel_ranges(context, squares.size(), kWeightGrain, [&](size_t begin, size_t end, uint32_t /*worker*/) {
    for (size_t i = begin; i < end; ++i) {
      const double unit = scales.largest[i] > 0 ? scales.largest[i] : 1;
      squares[i] = conditional ? unit * std::cbrt(1 + squares[i] / unit) : unit + squares[i];
    }
  });
  return std::move(squares);
}

}  // namespace mrf::core
