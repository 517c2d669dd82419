// Evidence and result files.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/formats/scanner.h"
#include "host/formats/uai.h"

namespace mrf::formats {
namespace {

// Of an evidence file, with its line.
struct Numeral {
  uint64_t value;
  uint64_t line;
};

// The pairs of a variable and its state. The older form has a count of sets in front, which makes the length even.
std::span<const Numeral> evidence_pairs(std::span<const Numeral> numbers, const std::string& file) {
  if (numbers.empty()) throw Error(MRF_INVALID, file + ": the file is empty; to observe nothing, it must hold a 0");
  if (numbers.size() % 2 == 0) {
    if (numbers[0].value != 1) {
      throw files::line_error(file, numbers[0].line,
                              fmt::format("with an even count of numbers the first, {}, is a count of evidence sets, "
                                          "and it must be 1; is the file cut off?",
                                          numbers[0].value));
    }
    numbers = numbers.subspan(1);
  }
  if (numbers[0].value == numbers.size() / 2) return numbers.subspan(1);
  throw files::line_error(file, numbers[0].line,
                          fmt::format("it declares {} observed variables, but {} pairs of numbers follow; the file "
                                      "must hold one whole set of evidence",
                                      numbers[0].value, numbers.size() / 2));
}

void expect_count(Scanner& scanner, std::string_view what, uint64_t expected) {
  const uint64_t found = scanner.count(what, UINT32_MAX);
  if (found != expected) throw scanner.error(fmt::format("{} is {}, but the model has {}", what, found, expected));
}

mrf_task read_task(Scanner& scanner) {
  if (scanner.accept("MAR")) return MRF_TASK_MAR;
  if (scanner.accept("PR")) return MRF_TASK_PR;
  if (scanner.accept("MAP") || scanner.accept("MPE")) return MRF_TASK_MAP;
  if (scanner.accept("MMAP")) return MRF_TASK_MMAP;
  throw scanner.unexpected("MAR, PR, MAP, MPE or MMAP");
}

std::vector<double> read_marginals(Scanner& scanner, const Graph& graph) {
  std::vector<double> marginals;
  expect_count(scanner, "the number of variables", graph.variable_count);
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    expect_count(scanner, "a variable's number of states", graph.cardinalities[variable]);
    while (marginals.size() < graph.state_starts[variable + 1]) {
      const double value = marginals.emplace_back(scanner.real("a probability"));
      if (value < 0 || value > 1 + 1e-6) throw scanner.error(fmt::format("{} is not a probability", value));
    }
  }
  return marginals;
}

Solution read_solution(Scanner& scanner, const Graph& graph, mrf_task task) {
  if (task == MRF_TASK_PR) {
    const double log_z = scanner.real("log10 Z") * std::numbers::ln10;
    if (log_z == HUGE_VAL) throw scanner.error("Z is infinite");
    return {.task = task, .log_z = log_z};
  }
  if (task == MRF_TASK_MAR) return {.task = task, .marginals = read_marginals(scanner, graph)};
  Assignment best(graph.variable_count, MRF_UNOBSERVED);
  uint64_t count = graph.variable_count;
  if (task == MRF_TASK_MAP) {
    expect_count(scanner, "the number of variables", count);
  } else {
    count = scanner.count("the number of query variables", count);
  }
  for (uint32_t place = 0; place < count; ++place) {
    const uint32_t variable = task == MRF_TASK_MAP ? place : scanner.index("a variable", graph.variable_count);
    best[variable] = static_cast<int32_t>(scanner.index("a state", graph.cardinalities[variable]));
  }
  return {.task = task, .best = std::move(best)};
}

void require_output(const mrf_answer& answer, mrf_outputs output, const char* part) {
  if ((answer.outputs & output) == 0) throw Error(MRF_INVALID, fmt::format("the answer has no {}", part));
}

}  // namespace

Assignment read_uai_evidence(const Graph& graph, const std::filesystem::path& path) {
  Scanner scanner(path, Syntax::kNumbers);
  std::vector<Numeral> numbers;
  while (!scanner.at_end()) {
    const uint64_t value = scanner.count("a whole number", UINT32_MAX);
    numbers.push_back({value, scanner.line()});
    if (numbers.size() > 4 * (uint64_t{graph.variable_count} + 8)) {
      throw scanner.error("there are more numbers than one set of evidence for this model can have");
    }
  }
  Assignment evidence(graph.variable_count, MRF_UNOBSERVED);
  for (auto pairs = evidence_pairs(numbers, scanner.name()); !pairs.empty(); pairs = pairs.subspan(2)) {
    const uint64_t variable = pairs[0].value;
    const uint64_t state = pairs[1].value;
    const auto error = [&](const std::string& cause, mrf_status status = MRF_INVALID) {
      return files::line_error(scanner.name(), pairs[0].line, cause, status);
    };
    if (variable >= graph.variable_count) {
      throw error(
          fmt::format("unknown variable {}; the model has {}, numbered from 0", variable, graph.variable_count));
    }
    if (state >= graph.cardinalities[variable]) {
      throw error(fmt::format("unknown state {}; variable {} has {}, numbered from 0", state, variable,
                              graph.cardinalities[variable]));
    }
    const int32_t before = std::exchange(evidence[variable], static_cast<int32_t>(state));
    if (before != MRF_UNOBSERVED && before != evidence[variable]) {
      throw error(fmt::format("the evidence is impossible: it gives variable {} two states", variable), MRF_IMPOSSIBLE);
    }
  }
  return evidence;
}

std::vector<uint32_t> read_uai_query(const Graph& graph, const std::filesystem::path& path) {
  Scanner scanner(path, Syntax::kNumbers);
  const uint64_t count = scanner.count("the number of query variables", UINT32_MAX);
  if (count == 0) throw scanner.error("the query has no variables");
  std::vector<uint32_t> variables;
  std::vector<bool> listed(graph.variable_count);
  while (variables.size() < count) {
    const uint32_t variable = variables.emplace_back(scanner.index("a query variable", graph.variable_count));
    if (listed[variable]) throw scanner.error(fmt::format("the query has variable {} twice", variable));
    listed[variable] = true;
  }
  scanner.expect_end("the query");
  return variables;
}

std::string uai_evidence_text(std::span<const int32_t> evidence) {
  std::string text = fmt::to_string(evidence.size() - std::count(evidence.begin(), evidence.end(), MRF_UNOBSERVED));
  for (size_t variable = 0; variable < evidence.size(); ++variable) {
    if (evidence[variable] != MRF_UNOBSERVED) text += fmt::format(" {} {}", variable, evidence[variable]);
  }
  return text + '\n';
}

Solution read_uai_result(const Graph& graph, const std::filesystem::path& path) {
  Scanner scanner(path, Syntax::kNumbers);
  Solution solution = read_solution(scanner, graph, read_task(scanner));
  while (scanner.accept("-BEGIN-")) solution = read_solution(scanner, graph, solution.task);
  scanner.expect_end("the solution");
  return solution;
}

std::string uai_result_text(const Graph& graph, mrf_task task, const mrf_answer& answer) {
  switch (task) {
    case MRF_TASK_PR:
      require_output(answer, MRF_LOG_Z, "log Z");
      return fmt::format("PR\n{}\n", answer.log_z / std::numbers::ln10);
    case MRF_TASK_MAR: {
      require_output(answer, MRF_MARGINALS, "marginals");
      std::string text = fmt::format("MAR\n{}", graph.variable_count);
      for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
        const auto marginal = graph.states_of(variable, answer.marginals);
        text += fmt::format(" {} {}", marginal.size(), fmt::join(marginal, " "));
      }
      return text += '\n';
    }
    case MRF_TASK_MAP: {
      require_output(answer, MRF_BEST, "best assignment");
      const std::span<const int32_t> best(answer.best, graph.variable_count);
      if (std::count(best.begin(), best.end(), MRF_UNOBSERVED) > 0) {
        throw Error(MRF_INVALID, "the answer sums some variables, so its task is MMAP");
      }
      return fmt::format("MAP\n{} {}\n", best.size(), fmt::join(best, " "));
    }
    case MRF_TASK_MMAP:
      require_output(answer, MRF_BEST, "best assignment");
      return "MMAP\n" + uai_evidence_text({answer.best, graph.variable_count});
    default:
      throw Error(MRF_INVALID, fmt::format("unknown task {}", task));
  }
}

}  // namespace mrf::formats
