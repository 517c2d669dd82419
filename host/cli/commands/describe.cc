#include <fmt/ranges.h>

#include <cmath>

#include "core/units.h"
#include "host/cli/command.h"
#include "host/cli/crf/crf_description.h"
#include "host/cli/each_backend.h"
#include "host/cli/findings.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_facts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"
#include "host/files/input.h"
#include "host/reports/answer.h"

namespace mrf::cli {
namespace {

struct BackendCost {
  std::string backend;
  std::optional<mrf_estimate> estimate = {};
  std::string refusal = {};  // Why there is none.
};

BackendCost cost_on(const Host& host, const Model& model, const BackendOptions& options, const Request& request) {
  try {
    return {options.name, host.open(model, options).estimate(request)};
  } catch (const Error& error) {
    return {.backend = options.name, .refusal = refusal_of(options.name, error)};
  }
}

std::vector<std::string_view> names_of(const Model& model, Scope variables) {
  std::vector<std::string_view> names;
  for (const uint32_t variable : variables) names.push_back(model.variable_name(variable));
  return names;
}

// {A, B, C}
std::string set_text(const Model& model, Scope variables, size_t most) {
  const size_t shown = std::min(most, variables.size());
  return fmt::format("{{{}{}}}", fmt::join(names_of(model, variables.first(shown)), ", "),
                     shown < variables.size() ? fmt::format(" and {} more", grouped(variables.size() - shown)) : "");
}

// 1,024; 1.3e+30
std::string magnitude_text(double log_count) {
  return log_count < 25 ? grouped(std::llround(std::exp(log_count))) : exp_text(log_count, 3);
}

std::string cliques_text(const Model& model, const ModelFacts& facts) {
  constexpr size_t kColumns = 60;
  if (!facts.cliques) return "too many to list";
  std::string text = grouped(facts.cliques->size());
  const char* separator = ": ";
  for (const auto& clique : *facts.cliques) {
    if (text.size() > kColumns) return text + " ...";
    text += std::exchange(separator, " ") + set_text(model, clique, 8);
  }
  return text;
}

// The search stops counting entries long before a double would overflow.
std::string width_text(const ModelFacts& facts) {
  if (facts.largest_table > 1e100) return fmt::format("at most {}", grouped(facts.width));
  return fmt::format("at most {}, with elimination tables of up to {} entries", facts.width,
                     magnitude_text(std::log(facts.largest_table)));
}

void print_facts(const Model& model, const ModelFacts& facts, Output& out) {
  const Graph graph = model.graph();
  const std::string states = facts.fewest_states == facts.most_states
                                 ? counted(facts.most_states, "state")
                                 : fmt::format("{} to {} states", facts.fewest_states, grouped(facts.most_states));
  const std::string tying =
      graph.table_count < graph.factor_count ? ", sharing " + counted(graph.table_count, "table") : "";
  const std::string zeros = facts.zero_entries > 0 ? fmt::format(" ({} zero)", grouped(facts.zero_entries)) : "";
  Table table;
  table.add({"variables", fmt::format("{}, with {} each", grouped(graph.variable_count), states)});
  table.add({"factors", fmt::format("{}, over at most {}{}", grouped(graph.factor_count),
                                    counted(facts.largest_scope, "variable"), tying)});
  table.add({"parameters", fmt::format("{}{}, against {} in the full joint table", grouped(graph.entry_total()), zeros,
                                       magnitude_text(facts.log_joint_size))});
  if (model.is_bayesian()) table.add({"tables", "conditional: it is a Bayesian network"});
  table.add({"edges", grouped(facts.edges)});
  table.add({"components",
             grouped(facts.components) +
                 (facts.components > 1 ? ", the largest with " + counted(facts.largest_component, "variable") : "")});
  table.add({"maximal cliques", cliques_text(model, facts)});
  table.add({"width", width_text(facts)});
  table.print(out);
}

void print_costs(const std::vector<BackendCost>& costs, Output& out) {
  out.write("\nEstimated cost of all marginals, on one thread:\n");
  Table table("llrr");
  for (const auto& [backend, estimate, refusal] : costs) {
    if (estimate) {
      const double bytes = reports::bytes_of(*estimate);
      table.add({backend, reports::kind_name(estimate->kind), core::say_seconds(estimate->seconds),
                 bytes > 0 ? core::say_bytes(bytes) : ""});
    } else {
      table.add({backend, refusal});
    }
  }
  table.print(out, "  ");
}

void write_facts(const Model& model, const ModelFacts& facts, JsonWriter& json) {
  const Graph graph = model.graph();
  json.member("variables", graph.variable_count);
  json.member("fewest_states", facts.fewest_states);
  json.member("most_states", facts.most_states);
  json.member("factors", graph.factor_count);
  json.member("tables", graph.table_count);
  json.member("largest_scope", facts.largest_scope);
  json.member("parameters", graph.entry_total());
  json.member("zeros", facts.zero_entries);
  json.member("log_joint_size", facts.log_joint_size);
  json.member("directed", model.is_bayesian());
  json.member("edges", facts.edges);
  json.member("components", facts.components);
  json.member("largest_component", facts.largest_component);
  json.member("width", facts.width);
  json.member("largest_table", facts.largest_table);
  if (!facts.cliques) return json.member("maximal_cliques", nullptr);
  json.key("maximal_cliques").array([&] {
    for (const auto& clique : *facts.cliques) json.values(names_of(model, clique));
  });
}

void write_cost(const BackendCost& cost, JsonWriter& json) {
  json.member("backend", cost.backend);
  if (!cost.estimate) return json.member("refusal", cost.refusal);
  reports::write_estimate(*cost.estimate, json);
}

class Describe : public Command {
 public:
  Flags flags() override {
    const Prerequisite network = {"a network, not a CRF", [this] { return !is_crf(); }};
    const Prerequisite summary = {"a network's summary",
                                  [this] { return !is_crf() && !has_question() && !couplings_; }};
    const Prerequisite separate = {"--separate", [this] { return !first_.empty(); }};
    const Prerequisite uses_evidence = {"--separate or a network's summary", [this] {
                                          return !is_crf() && !couplings_ && (blanket_.empty() || !first_.empty());
                                        }};
    return Flags{positional("MODEL", "A .json, .mrf, .uai, .bif, .xml, .fg or .crf file; .gz may follow", path_),
                 flag("--blanket", "VARIABLE", "Give just this variable's Markov blanket", blanket_).needing(network),
                 list_flag("--separate", "Say just whether these are separated from others", first_)
                     .needing({"--from", [this] { return !second_.empty(); }})
                     .needing(network),
                 list_flag("--from", "Those others", second_).needing(separate),
                 list_flag("--given", "What separates them, with all that is observed", given_).needing(separate),
                 switch_flag("--couplings", "Give just how strongly each pair interacts", couplings_)
                     .needing({"a network, and no other question", [this] { return !is_crf() && !has_question(); }}),
                 switch_flag("--apc", "With the average-product correction", apc_)
                     .needing({"--couplings", [this] { return couplings_; }}),
                 format_flag(format_, {"text", "json", "csv"})} +
           all_needing(uses_evidence, evidence_.flags()) + job_.shared_flags() +
           all_needing(summary, job_.running_flags());
  }

  void run(Output& out) override {
    if (format_ == "csv" && !couplings_) throw UsageError("--format csv needs --couplings");
    if (is_crf()) return (format_ == "json" ? write_crf : print_crf)(load_crf(path_), out);
    const Model model = load_model(path_);
    if (couplings_) return print_couplings(model, apc_, format_, out);
    const Assignment evidence = evidence_.read(model);
    const core::Network network(model.graph());
    return has_question() ? answer_questions(model, network, evidence, out) : summarise(model, network, evidence, out);
  }

 private:
  bool is_crf() const { return files::format_extension(path_) == ".crf"; }
  bool has_question() const { return !blanket_.empty() || !first_.empty(); }

  std::vector<BackendCost> backend_costs(const Model& model, const Assignment& evidence) const {
    const Host host = job_.host();
    std::vector<BackendCost> costs;
    for (const BackendOptions& options : options_by_backend(host, model, job_.backend_options(), {job_.backend.name})) {
      const Activity activity("planning for " + options.name);
      costs.push_back(cost_on(host, model, options, {.evidence = evidence}));
    }
    return costs;
  }

  void summarise(const Model& model, const core::Network& network, const Assignment& evidence, Output& out) const {
    const ModelFacts facts = with_activity("studying the network", [&] { return ModelFacts(model, network); });
    const std::vector<BackendCost> costs = backend_costs(model, evidence);
    if (format_ == "text") {
      print_facts(model, facts, out);
      return print_costs(costs, out);
    }
    JsonWriter json(out);
    json.object([&] {
      write_facts(model, facts, json);
      json.key("backends").array([&] {
        for (const BackendCost& cost : costs) json.object([&] { write_cost(cost, json); });
      });
    });
  }

  std::vector<uint32_t> given_or_observed(const Model& model, Assignment evidence) const {
    for (const uint32_t variable : model.variables(given_)) evidence[variable] = 0;
    std::vector<uint32_t> given;
    for (uint32_t variable = 0; variable < evidence.size(); ++variable) {
      if (evidence[variable] != MRF_UNOBSERVED) given.push_back(variable);
    }
    return given;
  }

  void answer_questions(const Model& model, const core::Network& network, const Assignment& evidence,
                        Output& out) const {
    const Scope blanket = blanket_.empty() ? Scope() : network.neighbours(model.variable(blanket_));
    const std::vector<uint32_t> first = model.variables(first_);
    const std::vector<uint32_t> second = model.variables(second_);
    const std::vector<uint32_t> given = given_or_observed(model, evidence);
    const bool separated = network.separated(first, second, given);
    if (format_ == "json") {
      JsonWriter json(out);
      return json.object([&] {
        if (!blanket_.empty()) json.key("blanket").values(names_of(model, blanket));
        if (!first.empty()) json.member("separated", separated);
      });
    }
    constexpr size_t kShown = 40;
    const auto shown = [&](Scope variables) { return printable(set_text(model, variables, kShown)); };
    if (!blanket_.empty()) out.print("The Markov blanket of {} is {}.\n", printable(blanket_), shown(blanket));
    if (first.empty()) return;
    out.print("{} is {}separated from {}{}.\n", shown(first), separated ? "" : "not ", shown(second),
              given.empty() ? "" : " by " + shown(given));
  }

  std::filesystem::path path_;
  std::string blanket_;
  Names first_;
  Names second_;
  Names given_;
  bool couplings_ = false;
  bool apc_ = false;
  std::string format_ = "text";
  EvidenceFlags evidence_;
  JobFlags job_;
};

const Registration<Describe> kDescribe({"describe", "Show a model's size and structure, and what inference would cost",
                                        "mrf describe students.json\n"
                                        "mrf describe students.json --blanket A\n"
                                        "mrf describe students.json --couplings\n"
                                        "mrf describe students.json --separate A --from C --given B,D"});

}  // namespace
}  // namespace mrf::cli
