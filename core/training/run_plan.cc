#include "core/training/run_plan.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

namespace mrf::core {
namespace {

// A program for each pattern of missing cells sums over those cells alone, but each takes memory in proportion to
// its graph. Past this many factors in all, the remaining patterns of a graph share one program.
constexpr size_t kMostPatternFactors = 1'000'000;

// What a program is made for.
struct Shape {
  const mrf_graph* graph;
  const double* base;
  std::vector<int32_t> promised;  // Empty with no evidence.
  size_t run_count = 0;

  size_t size() const { return graph->factor_count + graph->variable_count + size_t{1}; }
};

// Numbers the shapes in the order in which they are met.
class Shapes {
 public:
  uint32_t number(const Example& example, std::span<const int32_t> evidence) {
    std::vector<int32_t> pattern(evidence.size());
    std::transform(evidence.begin(), evidence.end(), pattern.begin(),
                   [](int32_t state) { return state < 0 ? int32_t{MRF_UNOBSERVED} : int32_t{MRF_ANY_STATE}; });
    Key key = {example.graph, example.base, pattern};
    if (!pattern.empty() && pattern_factors_ > kMostPatternFactors && !numbers_.contains(key)) {
      std::fill(std::get<2>(key).begin(), std::get<2>(key).end(), MRF_ANY_STATE);  // No run has this pattern.
    }
    const auto [place, added] = numbers_.try_emplace(std::move(key), all.size());
    if (added) {
      all.push_back({example.graph, example.base, pattern});
      if (!pattern.empty()) pattern_factors_ += all.back().size();
    }
    Shape& shape = all[place->second];
    for (size_t variable = 0; variable < pattern.size(); ++variable) {
      if (pattern[variable] == MRF_UNOBSERVED) shape.promised[variable] = MRF_UNOBSERVED;
    }
    ++shape.run_count;
    return place->second;
  }

  std::vector<Shape> all;

 private:
  using Key = std::tuple<const mrf_graph*, const double*, std::vector<int32_t>>;
  std::map<Key, uint32_t> numbers_;
  size_t pattern_factors_ = 0;
};

std::vector<Run> list_runs(Examples examples, Shapes& shapes) {
  std::vector<Run> runs;
  for (size_t each = 0; each < examples.size(); ++each) {
    const Example example(examples[each]);
    runs.push_back({each, nullptr, total_row_weight(examples.subspan(each, 1)), shapes.number(example, {})});
    for (size_t index = 0; index < example.row_count; ++index) {
      const auto row = example.row(index);
      if (!is_complete(row))
        runs.push_back({each, row.data(), -example.row_weight(index), shapes.number(example, row)});
    }
  }
  std::stable_sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.program < b.program; });
  return runs;
}

}  // namespace

double least_seconds_per_run(const Graph& graph) {
  double entries = 0;
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    entries += static_cast<double>(graph.table_size(graph.scope(factor)));
  }
  return 1e-6 + 1e-7 * graph.factor_count + 1e-8 * entries;
}

RunPlan::RunPlan(Context context, const plugin::Job& job, Examples examples, mrf_outputs outputs, double evaluations) {
  Shapes shapes;
  runs = list_runs(examples, shapes);

  // The runs with evidence share one time budget, and those without share another, each by the size of its graph.
  std::array<double, 2> sizes = {0, 0};
  for (const Shape& shape : shapes.all)
    sizes[shape.promised.empty()] += static_cast<double>(shape.size() * shape.run_count);

  double bytes = 0;
  for (Shape& shape : shapes.all) {
    context.throw_if_stopped();
    auto problem = sized<mrf_problem>();
    problem.outputs = outputs;
    problem.graph = shape.graph;
    problem.memory_limit = job.memory_limit;
    problem.time_limit =
        job.time_limit * static_cast<double>(shape.size() * shape.run_count) / sizes[shape.promised.empty()];
    problem.run_count = evaluations * static_cast<double>(shape.run_count);
    if (job.conditional != 0) {
      problem.time_limit = std::max(problem.time_limit, problem.run_count * least_seconds_per_run(Graph(shape.graph)));
    }
    problem.state_count = std::min<size_t>(context.threads(), shape.run_count);
    problem.table_promise = shape.base != nullptr ? MRF_ZEROS_STAY : MRF_TABLES_VARY;
    problem.log_tables = shape.base;
    bytes += programs.emplace_back(context, job.backend, problem, std::move(shape.promised)).estimate().program_bytes;
    if (bytes > static_cast<double>(job.memory_limit)) {
      throw Error(MRF_TOO_LARGE, "the programs for " + std::to_string(shapes.all.size()) +
                                     " different structures need more memory than the limit; raise the memory limit");
    }
  }
}

mrf_kind RunPlan::kind() const {
  mrf_kind kind = MRF_KIND_EXACT;
  for (const BackendProgram& program : programs) kind = std::max(kind, program.estimate().kind);
  return kind;
}

}  // namespace mrf::core
