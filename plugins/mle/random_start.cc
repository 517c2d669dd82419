#include "plugins/mle/random_start.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/graph/network.h"
#include "core/graph/strides.h"
#include "core/log_space.h"
#include "core/random.h"
#include "core/training/lbfgs.h"
#include "core/training/pseudo_likelihood.h"

namespace mrf::mle {
namespace {

using plugin::Example;

constexpr double kSharpness = 3;  // The spread of a row's scores, against noise with a spread of about 1.
constexpr int kFittingSteps = 30;

// For each variable, whether it has neighbours and no row observes it together with one.
std::vector<bool> latent_variables(const Example& data) {
  const Graph graph(data.graph);
  std::vector<bool> has_neighbours(graph.variable_count);
  std::vector<bool> is_seen(graph.variable_count);
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Scope scope = graph.scope(factor);
    if (scope.size() < 2) continue;
    const auto all_seen = [&] {
      return std::ranges::all_of(scope, [&](uint32_t variable) { return is_seen[variable]; });
    };
    for (const uint32_t variable : scope) has_neighbours[variable] = true;
    for (size_t row = 0; row < data.row_count && !all_seen(); ++row) {
      const auto is_observed = [&](uint32_t variable) { return data.row(row)[variable] >= 0; };
      if (std::ranges::count_if(scope, is_observed) < 2) continue;
      for (const uint32_t variable : scope) is_seen[variable] = is_seen[variable] || is_observed(variable);
    }
  }
  // The leaves of a hidden variable are never seen beside it either, but most rows have them.
  std::vector<bool> latent(graph.variable_count);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (!has_neighbours[variable] || is_seen[variable]) continue;
    size_t observed = 0;
    for (size_t row = 0; row < data.row_count; ++row) observed += data.row(row)[variable] >= 0 ? 1 : 0;
    latent[variable] = 10 * observed < data.row_count;
  }
  return latent;
}

// Whether the variable's first two states have the same effect on its neighbours: in each table they differ by a
// constant.
bool has_twin_states(const Graph& graph, const core::Incidence& incidence, const double* log_tables,
                     uint32_t variable) {
  bool are_twins = graph.cardinalities[variable] > 1;
  for (const uint32_t factor : incidence.factors_of(variable)) {
    const auto table = graph.table_of(factor, log_tables);
    core::for_each_stride(graph, graph.scope(factor), [&](uint32_t other, size_t stride) {
      for (size_t entry = 0; other == variable && are_twins && entry < table.size(); ++entry) {
        if (entry / stride % graph.cardinalities[variable] != 0) continue;
        are_twins = table[entry] == table[entry + stride]
                        ? table[0] == table[stride]
                        : std::abs(table[entry] - table[entry + stride] - (table[0] - table[stride])) < 1e-6;
      }
    });
  }
  return are_twins;
}

// Rows that are drawn from the data by their weights, and then completed. A large model gets fewer.
class CompletedRows {
 public:
  CompletedRows(const Example& data, core::Random& random)
      : data_(data), graph_(data.graph), incidence_(graph_), random_(random), scores_by_entry_(graph_.entry_total()) {
    std::vector<double> bounds(data.row_count);
    for (size_t row = 0; row < bounds.size(); ++row)
      bounds[row] = (row > 0 ? bounds[row - 1] : 0) + data.row_weight(row);
    for (size_t drawn = 0; drawn < count_; ++drawn) {
      const auto row =
          std::lower_bound(bounds.begin(), bounds.end(), bounds.back() * random.uniform()) - bounds.begin();
      std::ranges::copy(data.row(row), std::back_inserter(cells_));
    }
    const std::vector<bool> latent = latent_variables(data);
    for (size_t cell = 0; cell < cells_.size(); ++cell) {
      if (latent[cell % latent.size()]) cells_[cell] = MRF_UNOBSERVED;
    }
    for (double& score : scores_by_entry_) score = random.uniform() - 0.5;
  }

  bool has(uint32_t variable) const { return cells_[variable] >= 0; }

  // A gap takes the state of the last row that has one there.
  void fill_gaps() {
    std::vector<int32_t> last(graph_.variable_count, MRF_UNOBSERVED);
    for (size_t step = 0; step < 2 * cells_.size(); ++step) {
      int32_t& cell = cells_[step % cells_.size()];
      int32_t& before = last[step % last.size()];
      cell = before = cell >= 0 ? cell : before;
    }
  }

  // Random tables score each state by the neighbours that have theirs. Tables that are shared score alike everywhere.
  void deal_out(uint32_t variable) {
    const size_t states = graph_.cardinalities[variable];
    std::vector<double> scores(count_ * states);
    std::vector<double> bases(scores.size());
    for (size_t row = 0; row < count_; ++row) {
      add_lines(row, variable, scores_by_entry_.data(), &scores[row * states]);
      if (data_.base != nullptr) add_lines(row, variable, data_.base, &bases[row * states]);
    }
    for (size_t state = 0; state < states; ++state) standardise(scores, state, states);
    for (size_t row = 0; row < count_; ++row) {
      const std::span own(&scores[row * states], states);
      for (size_t state = 0; state < states; ++state) {
        const double gumbel = -std::log(-std::log(std::max(random_.uniform(), 1e-300)));
        own[state] = kSharpness * own[state] + gumbel + bases[row * states + state];
      }
      cells_of(row)[variable] = static_cast<int32_t>(std::ranges::max_element(own) - own.begin());
    }
  }

  // End to end, without any that a zero forbids.
  std::vector<int32_t> possible_rows() {
    std::vector<int32_t> rows;
    for (size_t row = 0; row < count_; ++row) {
      if (data_.base != nullptr && graph_.log_measure(data_.base, cells_of(row)) == core::kLogZero) continue;
      std::copy_n(cells_of(row), graph_.variable_count, std::back_inserter(rows));
    }
    return rows;
  }

 private:
  int32_t* cells_of(size_t row) { return &cells_[row * graph_.variable_count]; }

  void add_lines(size_t row, uint32_t variable, const double* by_entry, double* by_state) {
    const int32_t* cells = cells_of(row);
    for (const uint32_t factor : incidence_.factors_of(variable)) {
      const Scope scope = graph_.scope(factor);
      if (std::ranges::any_of(scope, [&](uint32_t other) { return other != variable && cells[other] < 0; })) continue;
      const auto [first, stride] =
          core::line_through(graph_, scope, variable, [&](uint32_t other) { return cells[other]; });
      const double* line = graph_.table_of(factor, by_entry).data() + first;
      for (size_t state = 0; state < graph_.cardinalities[variable]; ++state) by_state[state] += line[state * stride];
    }
  }

  // Over the rows, so that each state gets about as many.
  void standardise(std::vector<double>& scores, size_t state, size_t states) const {
    double mean = 0;
    double variance = 0;
    for (size_t at = state; at < scores.size(); at += states) mean += scores[at] / static_cast<double>(count_);
    for (size_t at = state; at < scores.size(); at += states)
      variance += std::pow(scores[at] - mean, 2) / static_cast<double>(count_);
    for (size_t at = state; at < scores.size(); at += states)
      scores[at] = (scores[at] - mean) / std::sqrt(variance + 1e-12);
  }

  const Example& data_;
  Graph graph_;
  core::Incidence incidence_;
  core::Random& random_;
  size_t count_ = std::clamp<size_t>(1'000'000 / (graph_.factor_count + graph_.state_total()), 8, 1000);
  std::vector<double> scores_by_entry_;
  std::vector<int32_t> cells_;
};

}  // namespace

bool starts_at_a_saddle(const plugin::Job& job) {
  const Example data(job.examples[0]);
  const std::vector<bool> latent = latent_variables(data);
  if (std::ranges::count(latent, true) == 0) return false;
  if (job.start == nullptr) return true;
  const Graph graph(data.graph);
  const core::Incidence incidence(graph);
  std::vector<double> log_tables(graph.entry_total());
  core::fill_tables(core::Features(job.features), data, {job.start, job.features->weight_count}, log_tables);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    if (latent[variable] && has_twin_states(graph, incidence, log_tables.data(), variable)) return true;
  }
  return false;
}

std::vector<double> random_start(plugin::Context context, const plugin::Job& job, uint64_t number) {
  core::Random random(job.seed, number);
  Example table(job.examples[0]);
  CompletedRows completed(table, random);
  completed.fill_gaps();
  for (uint32_t variable = 0; variable < table.graph->variable_count; ++variable) {
    context.throw_if_stopped();
    if (!completed.has(variable)) completed.deal_out(variable);
  }
  const std::vector<int32_t> rows = completed.possible_rows();
  table.rows = rows.data();
  table.row_count = rows.size() / table.graph->variable_count;
  table.row_weights = nullptr;

  std::vector<double> weights(job.features->weight_count);
  for (double& weight : weights) weight = random.uniform() - 0.5;
  if (rows.empty()) return weights;
  core::PseudoLikelihood loss(context, core::Features(job.features), table);
  core::Lbfgs optimiser(context, loss, weights.size(), {0, 0.5}, 1e-4);
  optimiser.start(std::move(weights));
  for (int step = 0; step < kFittingSteps && !optimiser.step(); ++step) context.throw_if_stopped();
  return {optimiser.weights().begin(), optimiser.weights().end()};
}

}  // namespace mrf::mle
