#include "core/execution/row_groups.h"

#include <bit>
#include <numeric>

namespace mrf::core {
namespace {

using RowNumbers = std::vector<size_t>;

// Too few rows to run side by side.
constexpr size_t kFewRows = 3;

// Whatever the batch, it is planned with the same slight effort.
std::optional<Signature> program_for_any_row(ProgramCache& cache, Signature signature, Context context) {
  const double least = signature.structure->least_seconds_per_run();
  signature.wants_exact = true;
  signature.workload.run_count = 256;
  signature.workload.seconds_per_run = std::max(4e-3, 2 * least);
  signature.workload.state_count = 1;
  return cache.plan_if_quick(signature, least, context) ? std::optional(signature) : std::nullopt;
}

std::vector<RowNumbers> rows_by_pattern(std::span<const int32_t* const> rows, size_t variable_count) {
  std::vector<RowNumbers> patterns;
  std::unordered_map<std::vector<bool>, size_t> numbers;
  std::vector<bool> observed(variable_count);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t variable = 0; variable < variable_count; ++variable) observed[variable] = rows[row][variable] >= 0;
    const auto [known, is_new] = numbers.try_emplace(observed, patterns.size());
    if (is_new) patterns.emplace_back();
    patterns[known->second].push_back(row);
  }
  return patterns;
}

// It promises the variables that all these patterns observe. The count of runs is rounded, so that a batch of about the
// same size finds the program again.
Signature signature_for(Signature signature, std::span<const int32_t* const> rows, std::span<const RowNumbers> patterns,
                        double repeats, size_t program_count) {
  std::vector<int32_t> common(signature.structure->graph().variable_count);
  size_t row_count = 0;
  for (const RowNumbers& pattern : patterns) {
    row_count += pattern.size();
    for (size_t variable = 0; variable < common.size(); ++variable) {
      if (rows[pattern.front()][variable] < 0) common[variable] = MRF_UNOBSERVED;
    }
  }
  signature.promise_variables(common.data());
  Workload& workload = signature.workload;
  workload.run_count = std::max(workload.run_count / static_cast<double>(std::bit_ceil(program_count)),
                                repeats * static_cast<double>(std::bit_floor(row_count)));
  workload.state_count = std::min<size_t>(workload.state_count, row_count);
  if (row_count <= kFewRows) workload.batch_size = 0;
  return signature;
}

}  // namespace

std::vector<RowGroup> group_rows(ProgramCache& cache, const Signature& asked, std::span<const int32_t* const> rows,
                                 const Grouping& grouping, Context context) {
  std::vector<RowGroup> groups;
  if (rows.empty()) return groups;
  if (auto signature = grouping.shares ? program_for_any_row(cache, asked, context) : std::nullopt) {
    RowNumbers& all = groups.emplace_back(RowGroup{std::move(*signature), RowNumbers(rows.size())}).rows;
    std::iota(all.begin(), all.end(), 0);
    return groups;
  }

  const Graph& graph = asked.structure->graph();
  const double least = asked.structure->least_seconds_per_run();
  const double compiling = asked.structure->seconds_to_compile() / grouping.repeats;
  std::vector<RowNumbers> patterns = rows_by_pattern(rows, graph.variable_count);
  Signature shared = signature_for(asked, rows, patterns, grouping.repeats, 1);
  shared.wants_exact = true;
  // It is of use only if it is quick, so little is spent on the search for it.
  shared.workload.seconds_per_run = std::min(shared.workload.seconds_per_run, 2 * (least + compiling));
  const std::optional<double> shared_seconds =
      grouping.shares && patterns.size() > 1 ? cache.plan_if_quick(shared, least + compiling, context) : std::nullopt;

  std::vector<RowNumbers> rest;
  for (RowNumbers& pattern : patterns) {
    const bool repays = !shared_seconds || static_cast<double>(pattern.size()) * (*shared_seconds - least) > compiling;
    if (repays && groups.size() < grouping.most_patterns) {
      Signature own = signature_for(asked, rows, {&pattern, 1}, grouping.repeats, patterns.size());
      groups.push_back({std::move(own), std::move(pattern)});
    } else {
      rest.push_back(std::move(pattern));
    }
  }
  if (rest.empty()) return groups;
  RowGroup last = {shared_seconds ? shared : signature_for(asked, rows, rest, grouping.repeats, 1), {}};
  for (const RowNumbers& pattern : rest) last.rows.insert(last.rows.end(), pattern.begin(), pattern.end());
  std::sort(last.rows.begin(), last.rows.end());
  const auto is_later = [&](const RowGroup& group) { return group.rows.front() > last.rows.front(); };
  groups.insert(std::find_if(groups.begin(), groups.end(), is_later), std::move(last));
  return groups;
}

size_t rows_per_call(double seconds_per_row) {
  constexpr double kLongCall = 5e-4;
  constexpr size_t kWholeVectors = 16;
  if (seconds_per_row > kLongCall) return 1;
  const auto vectors = static_cast<size_t>(std::min(kLongCall / seconds_per_row / kWholeVectors, 128.0));
  return kWholeVectors * std::max<size_t>(vectors, 1);
}

}  // namespace mrf::core
