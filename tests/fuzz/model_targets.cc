// Models, evidence, results and the text of options.
#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <sstream>

#include "mrf/formats.hpp"
#include "tests/fuzz/target.h"

namespace mrf::fuzz {
namespace {

constexpr const char* kBif = R"(network "rain" { property note = "{;}"; } // A comment.
variable Rain { type discrete [ 2 ] { no, yes }; }
variable Wind { /* Another. */ type discrete [ 3 ] { <5, "5, or so", very strong }; }
variable Wet { type discrete [ 2 ] { no yes }; property position = (1, 2); }
probability ( Rain ) { table 0.8, 0.2; }
probability ( Wind | Rain ) { table .1 .2 .3 .4 .6 .4; }
probability ( Wet | Rain, Wind ) { (yes, <5) 0.2, 0.8; default 1, 1e-400; })";

constexpr const char* kPairwise =
    R"({"pairwise": {"states": ["a", "b"], "log_unary": [0, 1, 0, -2], "edges": [0, 1], "log_pair": [1, 0, 0, 1], "weights": [0.5]}})";

Seeds seeds_from(const char* source, const std::string& name) {
  write_model(read_model(example(source)), scratch() / name);
  return {scratch().read(name)};
}

const Model& students() {
  static const Model model = read_model(example("students.json"));
  return model;
}

void require_distributions(const Result& result) {
  for (uint32_t variable = 0; variable < result.model().graph().variable_count; ++variable) {
    const auto marginal = result.marginal(variable);
    require(std::abs(std::accumulate(marginal.begin(), marginal.end(), -1.0)) < 1e-5, "a marginal sums to 1");
  }
}

void write_back(const Model& model) {
  const std::string bytes = surely([&] { return model.to_bytes(); });
  const Model copy = surely([&] {
    write_model(Model::from_bytes(bytes), scratch() / "copy.json");
    return read_model(scratch() / "copy.json");
  });
  require(std::ranges::equal(copy.log_tables(), model.log_tables()), "our own formats keep the tables");
  for (const char* name : {"copy.uai", "copy.fg", "copy.bif", "copy.xml"}) {
    if (mrf_formats_write_model(model.get(), (scratch() / name).c_str(), nullptr) == MRF_UNSUPPORTED) continue;
    const Model numbered = surely([&] { return read_model(scratch() / name); });
    require(numbered.graph().state_total() == model.graph().state_total(), "other formats keep the states");
  }
}

void use_model(const Path& path) {
  const Model model = read_model(path);
  if (model.graph().state_total() > 40 || model.graph().entry_total() > 400) return;
  write_back(model);
  for (const double coupling : couplings(model)) require(!std::isnan(coupling), "a coupling is a number");
  require_distributions(host().open(model, small_budget()).infer());
}

Target model_target(const std::string& name) {
  const auto seeds = [name] {
    Seeds all;
    for (const char* source : {"rain.json", "students.json", "ring.json"}) {
      write_model(read_model(example(source)), scratch() / name);
      all.push_back(name.ends_with(".mrf") ? without_checksum(scratch().read(name)) : scratch().read(name));
    }
    return all;
  };
  return {name, seeds, use_model};
}

void use_evidence(const Path& path) {
  static const Session session = host().open(students());
  const Assignment evidence = read_evidence(students(), path);
  surely([&] {
    write_evidence(students(), path, evidence);
    require(read_evidence(students(), path) == evidence, "evidence comes back");
  });
  require_distributions(session.run({.evidence = evidence}));
}

Seeds result_seeds() {
  const Session session = host().open(students());
  const auto text_of = [](const Result& result, mrf_task task) {
    write_result(result, scratch() / "result", task);
    return scratch().read("result");
  };
  return {text_of(session.infer(), MRF_TASK_MAR), text_of(session.infer(), MRF_TASK_PR) + "-BEGIN- 1",
          text_of(session.best(), MRF_TASK_MAP), text_of(session.best({}, {"A", "C"}), MRF_TASK_MMAP)};
}

void use_result(const Path& path) {
  const Solution solution = read_result(students(), path);
  require(solution.log_z < HUGE_VAL, "log Z is a number");
  surely([&] { write_evidence(students(), scratch() / "best.evid", solution.best); });
}

// A backend's name, and then a line KEY=VALUE for each setting.
Seeds option_seeds() {
  Seeds seeds;
  for (const PluginInfo& plugin : host().plugins()) {
    if (!plugin.provides(MRF_INFERENCE_ID) || plugin.options().empty()) continue;
    std::string& seed = seeds.emplace_back(plugin.name());
    for (const mrf_option& option : plugin.options()) {
      if (option.default_value != nullptr) seed += fmt::format("\n{}={}", option.name, option.default_value);
    }
  }
  return seeds;
}

void use_options(const Path& path) {
  std::istringstream lines(files::read_file(path));
  BackendOptions options = small_budget();
  std::getline(lines, options.name);
  for (std::string key, value; std::getline(lines, key, '=') && std::getline(lines, value);) {
    options.settings.emplace_back(key, value);
  }
  require_distributions(host().open(students(), options).infer());
}

}  // namespace

std::vector<Target> model_targets() {
  return {model_target("model.json"),
          model_target("model.mrf"),
          model_target("model.uai"),
          model_target("model.uai.gz"),
          model_target("model.fg"),
          {"model.bif", [] { return Seeds{kBif}; }, use_model},
          {"model.xml", [] { return seeds_from("lawn.bif", "model.xml"); }, use_model},
          {"directed.json", [] { return seeds_from("lawn.bif", "directed.json"); }, use_model},
          {"pairwise.json", [] { return Seeds{kPairwise}; }, use_model},
          {"evidence.evid",
           [] {
             return Seeds{"2 0 1 3 0", "1\n1 2 1 # A comment."};
           },
           use_evidence},
          {"evidence.json",
           [] {
             return Seeds{R"({"A": "1", "B": 0, "C": null})", R"({"a": [], "assignment": {"D": 1}})"};
           },
           use_evidence},
          {"result", result_seeds, use_result},
          {"options", option_seeds, use_options}};
}

}  // namespace mrf::fuzz
