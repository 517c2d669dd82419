#include "plugins/enumeration/enumeration.h"

#include <atomic>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <numeric>

#include "plugins/enumeration/inverse_cdf_sampler.h"

namespace mrf::enumeration {
namespace {

constexpr mrf_outputs kTableOutputs = MRF_MARGINALS | MRF_COUNTS | MRF_JOINTS | MRF_HESSIAN_PRODUCT;
constexpr double kMostAssignments = 0x1p62;
constexpr size_t kLargestBlockGoal = 512;       // A few such blocks stay in the first-level cache.
constexpr double kAssignmentsPerPart = 0x1p15;  // Fewer would not repay handing them to a thread.
constexpr double kMostParts = 64;
constexpr double kSpareEntries = 0x1p20;  // What the groups may take beyond the size of the terms' own tables.

}  // namespace

Enumeration::Enumeration(const plugin::Problem& problem, plugin::Context /*context*/) : problem_(problem) {
  problem.require_outputs_within(MRF_LOG_Z | kTableOutputs | MRF_BEST | MRF_SAMPLES);
  const Graph graph(problem.graph);
  const std::vector<uint32_t> free = free_variables(problem);
  for (const uint32_t variable : free) assignments_ *= graph.cardinalities[variable];
  if (assignments_ > kMostAssignments) return;

  // Filling the groups costs in proportion to the block, and walking the tree to the number of blocks.
  auto goal = static_cast<size_t>(std::clamp<double>(std::sqrt(assignments_) / 2, 16, kLargestBlockGoal));
  const double spare = std::min(kSpareEntries, static_cast<double>(problem.memory_limit) / 64);
  do {
    tree_.emplace(problem, free, goal);
    goal /= 8;
  } while (tree_->block > 1 &&
           static_cast<double>(tree_->row_total + tree_->offset_total) > spare + 2.0 * graph.entry_total());

  const double affordable = 4 * spare /
                            static_cast<double>(tree_->row_total + (tree_->outer_count + 2) * 2 * tree_->block +
                                                problem.best_count + graph.variable_count);
  part_count_ =
      static_cast<size_t>(std::clamp(std::min(assignments_ / kAssignmentsPerPart, affordable), 1.0, kMostParts));
  summed_ = problem.summed_variables();
  for (const uint32_t variable : free) {
    if (std::binary_search(summed_.begin(), summed_.end(), variable)) run_length_ *= graph.cardinalities[variable];
  }
}

mrf_estimate Enumeration::estimate() const {
  auto cost = sized<mrf_estimate>();
  cost.kind = MRF_KIND_EXACT;
  cost.seconds = 1e-9 * assignments_;
  if (!tree_) return cost;
  const AssignmentTree& tree = *tree_;
  const auto block = static_cast<double>(tree.block);
  double nanoseconds = 100 + 2 * tree.term_work + 10.0 * tree.terms.size() +
                       ((problem_.outputs & MRF_SAMPLES) != 0 ? 2.5 : 1.2) * assignments_;
  for (size_t level = 0; level <= tree.outer_count; ++level) {
    double per_node = 40 + 0.3 * block;
    for (const Group* group : tree.complete[level]) per_node += 6 + 0.25 * group->width;
    nanoseconds += per_node * assignments_ / block / tree.leaves_below[level];
  }
  const bool has_covariance = (problem_.outputs & MRF_HESSIAN_PRODUCT) != 0;
  cost.seconds = 1e-9 * nanoseconds * (has_covariance ? 5 : 1);
  cost.program_bytes = 4.0 * tree.offset_total + 400.0 * tree.terms.size();
  const double part = 8.0 * tree.row_total + 16 * block * (tree.outer_count + 2) + 16.0 * problem_.best_count +
                      4.0 * tree.graph.variable_count + 1024;
  cost.state_bytes = (part_count_ + 3) * part * (has_covariance ? 2 : 1);
  return cost;
}

void Enumeration::compile(plugin::Context /*context*/) {
  if (!tree_) throw Error(MRF_TOO_LARGE, "there are too many assignments to count");
  tree_->compile();
}

Enumeration::State Enumeration::new_state(plugin::Context /*context*/) const {
  const AssignmentTree& tree = *tree_;
  const bool with_rows = (problem_.outputs & kTableOutputs) != 0;
  const auto ranking = [&] { return Ranking(tree, run_length_, problem_.best_count); };
  State state{Tables(tree), {}, ranking(), std::vector<double>(with_rows ? tree.row_total : 0)};
  state.parts.reserve(part_count_);
  while (state.parts.size() < part_count_) {
    state.parts.push_back({Walk(tree), MeasureSum(tree, with_rows), ranking(), std::vector<double>(tree.block)});
  }
  if ((problem_.outputs & MRF_HESSIAN_PRODUCT) != 0) {
    state.direction.resize(tree.row_total);
    for (Part& part : state.parts) part.covariance.emplace(tree);
  }
  return state;
}

void Enumeration::run(plugin::Context context, State& state, const mrf_query& query, mrf_answer& answer) const {
  const auto asks = [&](mrf_outputs outputs) { return (query.outputs & outputs) != 0; };
  state.tables.fill(*tree_, query);
  answer.outputs = query.outputs;
  answer.quality = MRF_EXACT;
  if (asks(~MRF_BEST)) {
    answer.log_z = sum(context, state, asks(kTableOutputs));
    answer.outputs |= MRF_LOG_Z;
  }
  if (asks(kTableOutputs)) write_tables(state, answer.log_z, query, answer);
  if (asks(MRF_HESSIAN_PRODUCT)) write_hessian_product(context, state, query, answer);
  if (asks(MRF_BEST)) write_best(context, state, answer);
  if (asks(MRF_SAMPLES)) write_samples(context, state, query, answer);
}

// Calls body(part, walk), where walk(visitor) visits that part's leaves. Parts begin at multiples of `unit` leaves.
template <bool kScaled, class Body>
void Enumeration::for_each_part(plugin::Context context, State& state, const char* stage, uint64_t unit,
                                const Body& body) const {
  const uint64_t units = tree_->leaves_below[0] / unit;
  const auto boundary = [&](size_t index) {
    return unit * (units / part_count_ * index + std::min<uint64_t>(index, units % part_count_));
  };
  std::atomic<size_t> done = 0;
  context.parallel_for(part_count_, [&](size_t index, uint32_t /*worker*/) {
    Part& part = state.parts[index];
    body(part, [&](auto& visitor) {
      if (boundary(index) < boundary(index + 1))
        part.walk.run<kScaled>(state.tables, boundary(index), boundary(index + 1), context, visitor);
    });
    if (part_count_ == 1) return;
    context.throw_if_stopped();
    context.progress(stage, static_cast<double>(++done) / static_cast<double>(part_count_));
  });
}

double Enumeration::sum(plugin::Context context, State& state, bool with_rows) const {
  const auto add_up = [&](Part& part, const auto& walk) {
    part.sum.reset(with_rows);
    walk(part.sum);
  };
  if (state.tables.scale(*tree_)) {
    for_each_part<true>(context, state, "summing", 1, add_up);
  } else {
    for_each_part<false>(context, state, "summing", 1, add_up);
  }
  double log_z = core::kLogZero;
  for (const Part& part : state.parts) log_z = core::log_add(log_z, part.sum.log_mass());
  if (log_z == core::kLogZero) throw_impossible();
  return log_z;
}

void Enumeration::write_shares(const State& state, mrf_outputs output, std::span<double> values) const {
  std::ranges::fill(values, 0.0);
  for (const Term& term : tree_->terms) {
    if (term.output != output) continue;
    for_each_entry(term, state.tables.evidence.data(),
                   [&](size_t position, size_t entry) { values[entry] += state.shares[position]; });
  }
}

void Enumeration::write_tables(State& state, double log_z, const mrf_query& query, mrf_answer& answer) const {
  const Graph& graph = tree_->graph;
  std::fill(state.shares.begin(), state.shares.end(), 0.0);
  for (const Part& part : state.parts) part.sum.add_shares(log_z, state.shares);

  const auto write = [&](mrf_outputs output, double* values, size_t count) {
    if ((query.outputs & output) != 0) write_shares(state, output, {values, count});
  };
  write(MRF_COUNTS, answer.counts, graph.entry_total());
  write(MRF_MARGINALS, answer.marginals, graph.state_total());
  write(MRF_JOINTS, answer.joints, problem_.joint_total());

  // So that an observed state gets exactly 1.
  for (uint32_t variable = 0; (query.outputs & MRF_MARGINALS) != 0 && variable < graph.variable_count; ++variable) {
    const std::span marginal = graph.states_of(variable, answer.marginals);
    const double total = std::reduce(marginal.begin(), marginal.end());
    for (double& probability : marginal) probability /= total;
  }
}

// It follows write_tables, whose shares give the mean.
void Enumeration::write_hessian_product(plugin::Context context, State& state, const mrf_query& query,
                                        mrf_answer& answer) const {
  state.tables.gather(*tree_, query.direction, state.direction);
  const double mean = std::inner_product(state.direction.begin(), state.direction.end(), state.shares.begin(), 0.0);
  for_each_part<false>(context, state, "summing covariances", 1, [&](Part& part, const auto& walk) {
    part.covariance->reset(state.direction.data(), mean, answer.log_z);
    walk(*part.covariance);
  });
  std::ranges::fill(state.shares, 0.0);
  for (const Part& part : state.parts) part.covariance->add_to(state.shares);
  write_shares(state, MRF_COUNTS, {answer.hessian_product, tree_->graph.entry_total()});
}

void Enumeration::write_best(plugin::Context context, State& state, mrf_answer& answer) const {
  const uint64_t leaves_per_run = std::max<uint64_t>(run_length_ / tree_->block, 1);
  for_each_part<false>(context, state, "maximising", leaves_per_run, [&](Part& part, const auto& walk) {
    part.ranking.reset();
    walk(part.ranking);
  });
  state.ranking.reset();
  for (Part& part : state.parts) {
    for (const Ranking::Candidate& candidate : part.ranking.finish()) state.ranking.offer(candidate);
  }

  const std::vector<int32_t>& evidence = state.tables.evidence;
  for (const Ranking::Candidate& candidate : state.ranking.finish()) {
    int32_t* best = answer.best + answer.best_count * evidence.size();
    answer.best_log_measures[answer.best_count++] = candidate.log_measure;
    std::copy(evidence.begin(), evidence.end(), best);
    tree_->decode(candidate.first, best);
    for (const uint32_t variable : summed_) best[variable] = MRF_UNOBSERVED;
  }
  if (answer.best_count == 0) throw_impossible();
}

// Shares the samples among the parts by their measures, draws each part's in order, and shuffles.
void Enumeration::write_samples(plugin::Context context, State& state, const mrf_query& query,
                                mrf_answer& answer) const {
  if (query.continues == 0 || !state.random) state.random.emplace(query.seed);
  core::Random& random = *state.random;
  const size_t length = tree_->graph.variable_count;

  uint64_t left = query.sample_count;
  for (size_t index = 0; index < part_count_; ++index) {
    double log_rest = core::kLogZero;
    for (const Part& later : std::span(state.parts).subspan(index))
      log_rest = core::log_add(log_rest, later.sum.log_mass());
    Part& part = state.parts[index];
    const double share = left > 0 ? std::exp(part.sum.log_mass() - log_rest) : 0;
    part.first_sample = query.sample_count - left;
    part.sample_count = share == 0 ? 0
                        : share == 1
                            ? left
                            : boost::random::binomial_distribution<int64_t>(static_cast<int64_t>(left), share)(random);
    left -= part.sample_count;
  }

  const uint64_t seed = random();
  for_each_part<false>(context, state, "sampling", 1, [&](Part& part, const auto& walk) {
    if (part.sample_count == 0) return;
    InverseCdfSampler sampler(*tree_, state.tables, part.sum.log_mass(), core::Random(seed, part.first_sample),
                              answer.samples + part.first_sample * length, part.sample_count, part.values);
    walk(sampler);
    sampler.finish();
  });

  for (uint64_t row = 1; row < query.sample_count; ++row) {
    const uint64_t other = boost::random::uniform_int_distribution<uint64_t>(0, row)(random);
    if (other != row)
      std::swap_ranges(answer.samples + row * length, answer.samples + (row + 1) * length,
                       answer.samples + other * length);
  }
}

}  // namespace mrf::enumeration
