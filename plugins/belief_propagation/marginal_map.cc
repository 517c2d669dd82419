#include "plugins/belief_propagation/marginal_map.h"

#include "core/execution/notes.h"
#include "plugins/belief_propagation/block_search.h"

namespace mrf::belief_propagation {
namespace {

// Shares of the time. The blocks have the rest.
constexpr double kBestShare = 0.15;
constexpr double kMarginalShare = 0.05;
constexpr double kBoundShare = 0.15;
constexpr double kBlockShare = 0.5;
// A sum is exact if a few passes of it fit in the first share, and is otherwise estimated within the second.
constexpr double kExactSumShare = 1;
constexpr double kEstimatedSumShare = 0.1;

constexpr double kFirstAllowance = 1 << 13;  // For the cost of a block.

}  // namespace

class MarginalMap::Attempt {
 public:
  Attempt(const MarginalMap& program, plugin::Context context, const mrf_query& query)
      : program_(program),
        graph_(program.problem_.graph),
        context_(context),
        query_(query),
        seconds_(program.problem_.time_limit / program.problem_.run_count),
        evidence_(graph_.variable_count, MRF_UNOBSERVED) {
    if (query.evidence != nullptr) std::copy_n(query.evidence, evidence_.size(), evidence_.begin());
    for (const uint32_t variable : Scope(program.problem_.maximised, program.problem_.maximised_count)) {
      if (evidence_[variable] == MRF_UNOBSERVED) free_.push_back(variable);
    }
  }

  void start_from_best() {
    std::vector<int32_t> best(graph_.variable_count);
    double log_measure = 0;
    mrf_answer answer = {.best = best.data(), .best_log_measures = &log_measure};
    if (solve(MRF_BEST, evidence_, has_candidate() ? kBestShare / 3 : kBestShare, answer) == MRF_IMPOSSIBLE)
      throw_impossible();
    if (answer.best_count > 0) offer(best.data());
  }

  void start_from_marginals() {
    std::vector<double> marginals(graph_.state_total());
    mrf_answer answer = {.marginals = marginals.data()};
    if (solve(MRF_MARGINALS, evidence_, kMarginalShare, answer) != MRF_OK) return;
    std::vector<int32_t> likeliest(graph_.variable_count);
    for (const uint32_t variable : free_) {
      const std::span own = graph_.states_of(variable, marginals.data());
      likeliest[variable] = static_cast<int32_t>(std::ranges::max_element(own) - own.begin());
    }
    offer(likeliest.data());
  }

  void start_from_bound(const ClusterPropagation& program, State& state) {
    std::vector<int32_t> favoured(graph_.variable_count);
    core::Notes unheard;
    bound_ =
        program.bound_marginal_best(plugin::Context(step(kBoundShare, unheard).get()), state, query_, favoured.data());
    if (bound_) offer(favoured.data());
  }

  // Only exact sums can be compared, so where they are out of reach the first candidate stays.
  void offer(const int32_t* assignment) {
    std::vector<int32_t> states = evidence_;
    for (const uint32_t variable : free_) states[variable] = assignment[variable];
    if (std::ranges::count(candidates_, states, &Candidate::states) > 0) return;
    mrf_answer answer = {};
    const auto sums = [&](double share, bool exactly) { return solve(MRF_LOG_Z, states, share, answer, exactly); };
    mrf_status status = candidates_.empty() || candidates_[0].is_exact ? sums(kExactSumShare, true) : MRF_TOO_LARGE;
    if (status == MRF_TOO_LARGE && candidates_.empty()) status = sums(kEstimatedSumShare, false);
    const bool is_exact = answer.quality == MRF_EXACT;  // A sum that was stopped may leave an estimate.
    if (status == MRF_OK && (is_exact || candidates_.empty()))
      candidates_.push_back({std::move(states), answer.log_z, is_exact});
  }

  // Each candidate climbs by small blocks, and the best goes on to larger ones.
  void improve() {
    const bool has_time_limit = std::isfinite(context_.seconds_left());
    BlockSearch search(free_, query_.seed, has_time_limit ? HUGE_VAL : kBlockShare * seconds_, context_);
    const auto climb = [&](Candidate& candidate, double allowance) {
      const HeldModel model = {graph_, program_.incidence_, query_.log_tables, candidate.states};
      if (!is_proved()) candidate.log_measure += search.climb(model, allowance);
      if (search.solved_all() && candidate.is_exact) bound_ = candidate.log_measure;
    };
    const double most = std::min(program_.step_bytes_ / 32, 1e7 * seconds_);
    std::ranges::stable_sort(candidates_, std::greater(), &Candidate::log_measure);
    for (Candidate& candidate : candidates_) climb(candidate, std::min(kFirstAllowance, most));
    for (double allowance = kFirstAllowance; !is_proved() && !search.solved_all() && !search.is_spent();) {
      if (allowance >= most && search.largest_block() == 0) break;
      allowance = std::min(4 * allowance, most);
      context_.progress("improving blocks", std::log(allowance) / std::log(most));
      climb(best(), allowance);
    }
    context_.diagnose("largest_block", static_cast<double>(search.largest_block()));
  }

  bool has_candidate() const { return !candidates_.empty(); }

  bool is_proved() {
    return has_candidate() && best().is_exact && bound_ && best().log_measure + tie_margin(*bound_) >= *bound_;
  }

  void write(mrf_answer& answer) {
    const Candidate& found = best();
    answer.outputs |= MRF_BEST;
    answer.best_count = 1;
    answer.best_log_measures[0] = std::min(found.log_measure, found.is_exact ? HUGE_VAL : bound_.value_or(HUGE_VAL));
    std::fill_n(answer.best, graph_.variable_count, MRF_UNOBSERVED);
    for (const uint32_t variable : Scope(program_.problem_.maximised, program_.problem_.maximised_count)) {
      answer.best[variable] = found.states[variable];
    }
    answer.quality = std::max<mrf_quality>(answer.quality, is_proved() ? MRF_EXACT : MRF_UNCONVERGED);
    if (is_proved()) return;
    context_.warn(kUnproved);
    if (!found.is_exact)
      context_.warn("The sum over the other variables is too large to do exactly, so the log measure is an estimate.");
    if (!bound_) return;
    answer.outputs |= MRF_BEST_UPPER_BOUND;
    answer.best_upper_bound = *bound_ + tie_margin(*bound_);
  }

 private:
  struct Candidate {
    std::vector<int32_t> states;  // Of the evidence and the maximised variables.
    double log_measure;
    bool is_exact;  // That figure.
  };

  Candidate& best() { return *std::ranges::max_element(candidates_, {}, &Candidate::log_measure); }

  // Under a time limit, a step that takes twice its share is stopped.
  core::CallContext step(double share, core::Notes& notes) const {
    const bool is_timed = std::isfinite(context_.seconds_left()) && has_candidate();
    return {context_, notes, {.quiet = true, .time_limit = is_timed ? 2 * share * seconds_ : HUGE_VAL}};
  }

  // Plans and runs a program for one query. MRF_TOO_LARGE if it does not fit, or is not exact though it must be.
  mrf_status solve(mrf_outputs outputs, std::span<const int32_t> evidence, double share, mrf_answer& answer,
                   bool exactly = false) const {
    core::Notes unheard;
    const core::CallContext noting = step(share, unheard);
    const plugin::Context context(noting.get());
    const mrf_problem problem = {.size = sizeof(mrf_problem),
                                 .outputs = outputs,
                                 .graph = &graph_,
                                 .best_count = 1,
                                 .memory_limit = static_cast<uint64_t>(program_.step_bytes_),
                                 .time_limit = share * seconds_,
                                 .run_count = 1,
                                 .state_count = 1,
                                 .table_promise = MRF_TABLES_CONSTANT,
                                 .log_tables = query_.log_tables,
                                 .evidence = evidence.data()};
    mrf_query query = query_;
    query.outputs = outputs;
    query.evidence = evidence.data();
    Options options = program_.options_;
    options.bounds = 0;
    if (exactly) options.cluster_size.reset();
    return to_status(
        [&] {
          const ClusterPropagation program(plugin::Problem(&problem), options, context);
          if (exactly && program.estimate().kind != MRF_KIND_EXACT) throw Error(MRF_TOO_LARGE, "it is not exact");
          State state = program.new_state(context);
          program.run(context, state, query, answer);
        },
        [](const char* /*reason*/) {});
  }

  const MarginalMap& program_;
  Graph graph_;
  plugin::Context context_;
  const mrf_query& query_;
  double seconds_;
  std::vector<int32_t> evidence_;
  std::vector<uint32_t> free_;
  std::vector<Candidate> candidates_;
  std::optional<double> bound_;
};

MarginalMap::MarginalMap(const plugin::Problem& problem, const Options& options)
    : problem_(problem), options_(options), incidence_(Graph(problem.graph)) {
  const Graph graph(problem.graph);
  const double least = 1000.0 * (graph.factor_count + graph.variable_count) +
                       64.0 * static_cast<double>(graph.state_total()) +
                       16.0 * static_cast<double>(graph.entry_total());
  const double useful = 4e8 * problem.time_limit / problem.run_count;
  step_bytes_ =
      std::max(least, std::min(least + useful, 0.45 * static_cast<double>(problem.memory_limit) / problem.state_count));
}

plugin::Problem MarginalMap::problem_for_bound() const {
  plugin::Problem part = problem_;
  part.time_limit *= kBoundShare;
  part.memory_limit /= 2;
  return part;
}

mrf_estimate MarginalMap::estimate(mrf_estimate of_bound) const {
  of_bound.state_bytes += step_bytes_;
  if (of_bound.kind != MRF_KIND_EXACT) of_bound.seconds = problem_.time_limit / problem_.run_count;
  return of_bound;
}

void MarginalMap::run(plugin::Context context, const ClusterPropagation& bound, State& state, const mrf_query& query,
                      mrf_answer& answer) const {
  Attempt attempt(*this, context, query);
  const bool is_exact = bound.estimate().kind == MRF_KIND_EXACT;
  if (is_exact) attempt.start_from_bound(bound, state);
  if (!attempt.is_proved()) {
    if (query.start != nullptr) attempt.offer(query.start);
    attempt.start_from_best();
    attempt.start_from_marginals();
    if (!is_exact) attempt.start_from_bound(bound, state);
  }
  if (!attempt.has_candidate()) {
    context.throw_if_stopped();
    throw Error(MRF_FAILED, kNoAssignment);
  }
  if (!attempt.is_proved()) attempt.improve();
  attempt.write(answer);
}

}  // namespace mrf::belief_propagation
