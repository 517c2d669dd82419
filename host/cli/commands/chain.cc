#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "host/cli/chain/markov_chain.h"
#include "host/cli/chain/transition_file.h"
#include "host/cli/command.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/files/input.h"

namespace mrf::cli {
namespace {

// A state of the chain is an assignment, named by the variables that are not observed: "A=0 B=1".
NamedChain sweep_of(const Model& model, const Assignment& evidence) {
  GibbsChain sweep = gibbs_chain(model.graph(), model.log_tables().data(), evidence.data());
  NamedChain chain{.matrix = std::move(sweep.matrix)};
  for (const Assignment& assignment : sweep.assignments) {
    std::vector<std::string> pairs;
    for (uint32_t variable = 0; variable < assignment.size(); ++variable) {
      if (evidence[variable] != MRF_UNOBSERVED) continue;
      pairs.push_back(
          fmt::format("{}={}", model.variable_name(variable), model.state_name(variable, assignment[variable])));
    }
    chain.names.push_back(pairs.empty() ? "as observed" : fmt::format("{}", fmt::join(pairs, " ")));
  }
  if (sweep.rounded_up) {
    chain.warnings.emplace_back(
        "Some moves are rarer than a double can hold, and were rounded up to 2e-308; the "
        "stationary distribution is wrong if it depends on them.");
  }
  return chain;
}

struct ChainReport {
  ChainReport(NamedChain given, double within)
      : chain(std::move(given)), classes(closed_classes(chain.matrix)), distance(within) {
    if (settles()) steps = mixing_steps(chain.matrix, classes[0].stationary, distance);
  }

  bool settles() const { return classes.size() == 1 && classes[0].period == 1; }

  NamedChain chain;
  std::vector<ClosedClass> classes;
  double distance;
  std::optional<uint64_t> steps;
};

std::string regularity_text(const ChainReport& report) {
  if (is_regular(report.classes)) return "is regular";
  std::vector<std::string> causes;
  size_t transient = report.chain.matrix.states;
  for (const ClosedClass& closed : report.classes) transient -= closed.states.size();
  if (report.classes.size() > 1) {
    causes.push_back(fmt::format("it has {} closed classes", grouped(report.classes.size())));
  } else if (report.classes[0].period > 1) {
    causes.push_back(fmt::format("it has period {}", report.classes[0].period));
  }
  if (transient > 0) causes.push_back(fmt::format("it leaves {} for good", counted(transient, "state")));
  return fmt::format("is not regular: {}", fmt::join(causes, ", and "));
}

void print_chain_report(const ChainReport& report, Output& out) {
  constexpr size_t kListedStates = 32;
  constexpr size_t kListedClasses = 8;
  out.print("The chain has {} and {}.\n", counted(report.chain.matrix.states, "state"), regularity_text(report));
  if (report.settles()) {
    out.print("To come within {:g} of its stationary distribution from every start it needs {}.\n", report.distance,
              report.steps ? counted(*report.steps, "step") : "more than 10^15 steps");
  }
  for (size_t index = 0; index < std::min(report.classes.size(), kListedClasses); ++index) {
    const ClosedClass& closed = report.classes[index];
    out.write(is_regular(report.classes)
                  ? "\nStationary distribution:\n"
                  : fmt::format("\nClosed class {}, of period {}, and its stationary distribution:\n", index + 1,
                                closed.period));
    std::vector<double> shares;
    for (const uint32_t state : closed.states) shares.push_back(closed.stationary[state]);
    Table table("lr");
    for (const uint32_t i : likeliest(shares, kListedStates)) {
      table.add({report.chain.names[closed.states[i]], probability_text(shares[i]), bar(shares[i])});
    }
    if (shares.size() > kListedStates) {
      table.add({fmt::format("and {} less likely", grouped(shares.size() - kListedStates))});
    }
    table.print(out, "  ");
  }
  if (report.classes.size() > kListedClasses) out.write("\n--format json gives the other closed classes.\n");
}

void write_chain_report(const ChainReport& report, bool with_matrix, JsonWriter& json) {
  const NamedChain& chain = report.chain;
  json.key("states").values(chain.names);
  json.member("regular", is_regular(report.classes));
  report.classes.size() == 1 ? json.key("stationary").values(report.classes[0].stationary)
                             : json.member("stationary", nullptr);
  json.key("closed_classes").array([&] {
    for (const ClosedClass& closed : report.classes) {
      json.object([&] {
        json.key("states").values(closed.states);
        json.member("period", closed.period);
        json.key("stationary").array([&] {
          for (const uint32_t state : closed.states) json.value(closed.stationary[state]);
        });
      });
    }
  });
  json.member("distance", report.distance);
  json.member("steps", report.steps);
  json.key("warnings").values(warnings_given());
  if (!with_matrix) return;
  json.key("matrix").array([&] {
    for (size_t from = 0; from < chain.matrix.states; ++from) json.values(chain.matrix.row(from));
  });
}

class Chain : public Command {
 public:
  Flags flags() override {
    return Flags{positional("FILE", "A transition matrix (.csv, .tsv, .txt), or a small model for its Gibbs sweep",
                            path_),
                 flag("--distance", "X", "Count the steps to this total variation distance (default: 0.01)", distance_)
                     .needing({"no --matrix, or else --format json", [this] { return !prints_matrix(); }}),
                 switch_flag("--matrix", "Give the matrix: alone as CSV, or within the JSON", with_matrix_),
                 format_flag(format_)} +
           all_needing({"a model", [this] { return !is_matrix_file(); }}, evidence_.flags()) + job_.shared_flags();
  }

  void run(Output& out) override {
    constexpr double kLeastDistance = 1e-12;  // Rounding hides a smaller one.
    if (distance_ < kLeastDistance || distance_ > 1) throw UsageError("--distance must be from 1e-12 to 1");
    NamedChain chain = read();
    warn(chain.warnings);
    if (prints_matrix()) return write_transitions(chain, out);
    const auto report = with_activity("studying the chain", [&] { return ChainReport(std::move(chain), distance_); });
    if (format_ == "text") return print_chain_report(report, out);
    JsonWriter json(out);
    json.object([&] { write_chain_report(report, with_matrix_, json); });
  }

 private:
  bool prints_matrix() const { return with_matrix_ && format_ == "text"; }

  bool is_matrix_file() const {
    const std::string extension = files::format_extension(path_);
    return extension == ".csv" || extension == ".tsv" || extension == ".txt";
  }

  NamedChain read() const {
    if (is_matrix_file()) return with_activity("reading " + path_.string(), [&] { return read_transitions(path_); });
    const Model model = load_model(path_);
    const Assignment evidence = evidence_.read(model);
    try {
      return sweep_of(model, evidence);
    } catch (const Error& error) {
      throw Error(error.status(), fmt::format("{}: {}", path_.string(), error.what()));
    }
  }

  std::filesystem::path path_;
  double distance_ = 0.01;
  bool with_matrix_ = false;
  std::string format_ = "text";
  EvidenceFlags evidence_;
  JobFlags job_;
};

const Registration<Chain> kChain({"chain",
                                  "Show where a Markov chain, or a small model's Gibbs sampler, settles and how soon",
                                  "mrf chain weather.csv\n"
                                  "mrf chain students.json --distance 0.001"});

}  // namespace
}  // namespace mrf::cli
