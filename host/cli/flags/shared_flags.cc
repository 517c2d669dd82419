#include "host/cli/flags/shared_flags.h"

#include <algorithm>
#include <cmath>

#include "host/cli/interrupts.h"
#include "host/cli/output/output.h"
#include "host/cli/output/text.h"
#include "host/files/text.h"
#include "mrf/formats.hpp"

namespace mrf::cli {
namespace {

constexpr uint64_t kMaxThreads = 1024;
constexpr const char* kShared = "Shared by the commands";

Evidence parse_assignment(const std::string& text) {
  Evidence pairs;
  for (const std::string& pair : split(text, ',')) {
    pairs.push_back(parse_pair(std::string(files::without_blanks(pair)), "VARIABLE=STATE in --start"));
  }
  return pairs;
}

}  // namespace

Flag HostFlags::plugin_flag() { return flag("--plugin", "FILE", "Load one more plugin; may be repeated", plugins); }

Host HostFlags::host() const {
  const auto log = [verbose = verbose](mrf_log_level level, std::string_view message) {
    if (level >= MRF_LOG_WARNING) return warn(message);
    if (level == MRF_LOG_INFO || verbose) tell(message);
  };
  Host loaded({.threads = threads, .log = log});
  for (const auto& path : plugins) loaded.load_plugin(path);
  return loaded;
}

Flags JobFlags::shared_flags() {
  const auto set = [this](const std::string& text) {
    auto [key, value] = parse_pair(text, "KEY=VALUE or PLUGIN.KEY=VALUE");
    backend.settings.emplace_back(std::move(key), std::move(value));
  };
  const auto limit_time = [this](const std::string& text) {
    if ((backend.time_limit = parse_real(text)) == 0) throw UsageError("it must be above 0");
    set_deadline(backend.time_limit);
  };
  const auto limit_memory = [this](const std::string& text) { backend.memory_limit = parse_bytes(text); };
  return in_group(kShared,
                  {flag("--backend", "NAME", "One from `mrf plugin list` (default: auto)", backend.name),
                   {.names = "--set",
                    .placeholder = "[PLUGIN.]KEY=VALUE",
                    .help = "An option from `mrf plugin describe`; may be repeated",
                    .take = set,
                    .repeats = true},
                   flag("--seed", "N", "For all that is random (default: 0)", seed),
                   {"--time-limit", "SECONDS", "For the whole command, reading included", limit_time},
                   {"--memory-limit", "SIZE", "Such as 512M (default: half of what may be used)", limit_memory},
                   count_flag("--threads", "Threads to use (default: all cores)", threads, kMaxThreads),
                   plugin_flag()});
}

Flags JobFlags::running_flags() {
  return in_group(kShared, {switch_flag("--isolate", "Run the backend in a worker process, which contains its faults",
                                        backend.isolate),
                            switch_flag("-v,--verbose", "Say how the backend was chosen, and what it does", verbose)});
}

bool JobFlags::out_of_time() const { return backend.time_limit > 0 && seconds_since_start() >= backend.time_limit; }

void JobFlags::require_time_left() const {
  if (!out_of_time()) return;
  throw Error(MRF_STOPPED, fmt::format("the time limit of {:g} s ran out; raise --time-limit", backend.time_limit));
}

void JobFlags::within_time_limit(uint64_t rows_done, const std::function<void()>& next_batch) const {
  try {
    if (!out_of_time()) return next_batch();
  } catch (const Error& error) {
    if (error.status() != MRF_STOPPED || !out_of_time()) throw;
  }
  throw Error(MRF_STOPPED, fmt::format("the time limit of {:g} s ran out after {}; raise --time-limit",
                                       backend.time_limit, counted(rows_done, "row")));
}

BackendOptions JobFlags::backend_options() const {
  // Plans depend on the budget, and should not vary from run to run with the clock; so time is charged in coarse steps.
  constexpr double kSteps = 32;
  const double spent = seconds_since_start();
  require_time_left();
  BackendOptions options = backend;
  if (options.time_limit > 0) options.time_limit *= 1 - std::floor(kSteps * spent / options.time_limit) / kSteps;
  return options;
}

Flags EvidenceFlags::flags() {
  const auto observe = [this](const std::string& text) { observed.push_back(parse_pair(text, "VARIABLE=STATE")); };
  return in_group("Evidence", {{.names = "--observe",
                                .placeholder = "VARIABLE=STATE",
                                .help = "One observation; may be repeated",
                                .take = observe,
                                .repeats = true},
                               flag("--evidence", "FILE", R"(In UAI form, or a .json such as {"Wet": "yes"})", file)});
}

Assignment EvidenceFlags::read(const Model& model) const {
  std::error_code unreadable;
  if (file.string().find('=') != std::string::npos && !exists(file, unreadable)) {
    throw UsageError(fmt::format("there is no file {}; for one observation, use --observe", file.string()));
  }
  const auto read_file = [&] { return read_evidence(model, file); };
  const Assignment from_file = file.empty() ? Assignment() : with_activity("reading " + file.string(), read_file);
  try {
    return model.observe(observed, from_file);
  } catch (const Error& error) {
    const auto is_list = [](const auto& pair) {
      return pair.second.find('=', pair.second.find(',')) != std::string::npos;
    };
    if (std::none_of(observed.begin(), observed.end(), is_list)) throw;
    throw Error(error.status(), fmt::format("{}; repeat --observe for each variable", error.what()));
  }
}

Flags LikelihoodFlag::flags() {
  const auto take = [this](const std::string& text) {
    const size_t mark = text.rfind('=');  // A name may have one, and a number has none.
    if (mark == std::string::npos) throw UsageError(fmt::format("\"{}\" is not VARIABLE=VALUE,VALUE", text));
    std::vector<double> values;
    for (const std::string& value : split(text.substr(mark + 1), ','))
      values.push_back(parse_real(std::string(files::without_blanks(value))));
    given.emplace_back(files::without_blanks(std::string_view(text).substr(0, mark)), std::move(values));
  };
  return in_group("Evidence", {{.names = "--likelihood",
                                .placeholder = "VARIABLE=X,Y",
                                .help = "Soft evidence: a factor with a value for each state; may be repeated",
                                .take = take,
                                .repeats = true}});
}

std::vector<Likelihood> LikelihoodFlag::read(const Model& model) const {
  std::vector<Likelihood> likelihoods;
  for (const auto& [name, values] : given) {
    const uint32_t variable = model.variable(name);
    const uint32_t states = model.graph().cardinalities[variable];
    if (values.size() != states) {
      throw Error(MRF_INVALID, fmt::format("--likelihood gives \"{}\" {}, and it has {}", name,
                                           counted(values.size(), "value"), counted(states, "state")));
    }
    likelihoods.push_back({variable, values});
  }
  return likelihoods;
}

Flag StartFlag::flag() {
  return cli::flag("--start", "A=a,B=b|FILE", "Where a sampler or a search begins; a file is as for --evidence", given)
      .as(FileUse::kRead);
}

Assignment StartFlag::read(const Model& model, const Assignment& evidence) const {
  if (given.empty()) return {};
  std::error_code unreadable;
  const bool is_file = given.find('=') == given.npos || std::filesystem::exists(given, unreadable);
  Assignment start = is_file ? read_evidence(model, given) : model.observe(parse_assignment(given));
  for (uint32_t variable = 0; variable < start.size(); ++variable) {
    if (start[variable] == MRF_UNOBSERVED) start[variable] = evidence[variable];
    if (start[variable] != MRF_UNOBSERVED) continue;
    throw Error(MRF_INVALID, fmt::format("--start gives no state for \"{}\"; it needs one for every variable that is "
                                         "not observed",
                                         model.variable_name(variable)));
  }
  return start;
}

Flag model_argument(std::filesystem::path& target) {
  return positional("MODEL", "A .json, .mrf, .uai, .bif, .xml or .fg file; .gz may follow", target);
}

Flag output_flag(std::filesystem::path& target) {
  return flag("-o,--output", "FILE", "Write this file rather than standard output", target).as(FileUse::kWritten);
}

}  // namespace mrf::cli
