#include "core/execution/unweighted_problem.h"

#include <bit>
#include <limits>
#include <string>

#include "core/units.h"

namespace mrf::core {

UnweightedProblem::UnweightedProblem(const mrf_problem& weighted, std::string_view backend) : problem_(weighted) {
  const double entries = UnweightedGraph::entry_total_for(Graph(weighted.graph));
  const bool is_written = entries <= kFewPlainEntries && weighted.log_tables != nullptr;
  if (!is_written) problem_.table_promise = MRF_TABLES_VARY;
  const int arrays = (keeps_tables() ? 0 : 1) + std::popcount(weighted.outputs & MRF_COUNTS) +
                     2 * std::popcount(weighted.outputs & MRF_HESSIAN_PRODUCT);
  program_bytes_ = is_written ? 8 * entries : 0;
  state_bytes_ = 8 * entries * arrays;

  const double needed = program_bytes_ + weighted.state_count * state_bytes_;
  const auto limit = static_cast<double>(weighted.memory_limit);
  if (needed >= limit) {
    throw Error(MRF_TOO_LARGE, std::string(backend) + " needs " + say_bytes_needed(needed) +
                                   " of memory for a plain table on each weighted factor, and the limit is " +
                                   say_bytes(limit));
  }
  graph_.emplace(Graph(weighted.graph));
  if (is_written) log_tables_ = graph_->expand(weighted.log_tables);
  program_bytes_ += graph_->bytes();
  problem_.graph = &graph_->graph();
  problem_.log_tables = is_written ? log_tables_.data() : nullptr;
  problem_.memory_limit = static_cast<uint64_t>(std::max(limit - needed - graph_->bytes(), 1.0));
}

mrf_estimate UnweightedProblem::estimate_from(mrf_estimate estimate) const {
  estimate.seconds += 5e-10 * state_bytes_;
  estimate.program_bytes += program_bytes_;
  estimate.state_bytes += state_bytes_;
  return estimate;
}

void UnweightedProblem::answer(const mrf_query& query, mrf_answer& answer,
                               const std::function<void(const mrf_query&, mrf_answer&)>& run) const {
  const auto asks = [&](mrf_outputs output) { return (query.outputs & output) != 0; };
  const auto room_for = [&](mrf_outputs output) {
    return std::vector(asks(output) ? graph_->graph().entry_total() : 0, std::numeric_limits<double>::quiet_NaN());
  };
  const std::vector<double> log_tables = keeps_tables() ? std::vector<double>() : graph_->expand(query.log_tables);
  const std::vector<double> direction =
      asks(MRF_HESSIAN_PRODUCT) ? graph_->expand(query.direction) : std::vector<double>();
  std::vector<double> counts = room_for(MRF_COUNTS);
  std::vector<double> product = room_for(MRF_HESSIAN_PRODUCT);

  mrf_query plain = query;
  plain.log_tables = keeps_tables() ? log_tables_.data() : log_tables.data();
  if (asks(MRF_HESSIAN_PRODUCT)) plain.direction = direction.data();
  mrf_answer found = answer;
  found.counts = counts.data();
  found.hessian_product = product.data();
  run(plain, found);

  found.counts = answer.counts;
  found.hessian_product = answer.hessian_product;
  answer = found;
  if (asks(MRF_COUNTS)) graph_->fold(counts.data(), answer.counts);
  if (asks(MRF_HESSIAN_PRODUCT)) graph_->fold(product.data(), answer.hessian_product);
}

std::optional<mrf_batch> UnweightedProblem::batch_for(mrf_batch batch) const {
  if (!keeps_tables() || batch.row_table_count > 0 || (batch.outputs & MRF_COUNTS) != 0) return std::nullopt;
  batch.log_tables = log_tables_.data();
  return batch;
}

}  // namespace mrf::core
