// The C API, which picks a format by the extension.
#include "mrf/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/files/input.h"
#include "host/files/output.h"
#include "host/formats/bayesian_network.h"
#include "host/formats/bif.h"
#include "host/formats/c_arguments.h"
#include "host/formats/fg.h"
#include "host/formats/formats.h"
#include "host/formats/named_evidence.h"
#include "host/formats/uai.h"
#include "host/formats/xmlbif.h"

namespace mrf::formats {
namespace {

struct ModelFormat {
  std::string_view extension;
  Model (*read)(const std::filesystem::path&);
  mrf_losses (*write)(const Model&, const std::filesystem::path&);
};

mrf_losses write_own_format(const Model& model, const std::filesystem::path& path) {
  model.write(path);
  return 0;
}

constexpr ModelFormat kModelFormats[] = {{".json", Model::read, write_own_format},
                                         {".mrf", Model::read, write_own_format},
                                         {".uai", read_uai, write_uai},
                                         {".fg", read_fg, write_fg},
                                         {".bif", read_bif, write_bif},
                                         {".xml", read_xmlbif, write_xmlbif},
                                         {".bifxml", read_xmlbif, write_xmlbif},
                                         {".xmlbif", read_xmlbif, write_xmlbif}};

const ModelFormat& model_format(const std::filesystem::path& path, bool writing) {
  const std::string extension = files::format_extension(path);
  std::string known;
  for (const ModelFormat& format : kModelFormats) {
    if (format.extension == extension) return format;
    known += fmt::format("{}, ", format.extension);
  }
  throw Error(MRF_INVALID, fmt::format("cannot {} {} as a model: the name must end in one of {}and .gz may follow",
                                       writing ? "write" : "read", path.string(), known));
}

Model given_model(const mrf_model* model) { return Model::copy_of(given_pointer(model, "model")); }

std::filesystem::path given_path(const char* path) { return given_pointer(path, "path"); }

template <class T>
void copy_out(const std::vector<T>& values, T* room, const char* name) {
  if (!values.empty()) std::copy(values.begin(), values.end(), given_pointer(room, name));
}

std::span<const int32_t> given_evidence(const Graph& graph, const int32_t* evidence) {
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    const int32_t state = given_pointer(evidence, "evidence")[variable];
    if (state == MRF_UNOBSERVED || static_cast<uint32_t>(state) < graph.cardinalities[variable]) continue;
    throw Error(MRF_INVALID, fmt::format("variable {} has no state {}", variable, state));
  }
  return {evidence, graph.variable_count};
}

}  // namespace

void check_model_writable(const std::filesystem::path& path) {
  model_format(path, true);
  files::check_writable(path);
}

void check_can_hold(const std::filesystem::path& path, const Model& structure) {
  const auto write = model_format(path, true).write;
  if (write == write_bif || write == write_xmlbif) require_bayesian(structure, path);
}

Names sentences_for(mrf_losses losses, const std::filesystem::path& path) {
  constexpr std::pair<mrf_losses, const char*> kLosses[] = {
      {MRF_LOST_NAMES, "names, so it numbers the variables and states from 0"},
      {MRF_LOST_TYING, "shared tables, so each factor has a copy"},
      {MRF_LOST_PARAMETERS, "weights or frozen tables, so all are plain values"},
      {MRF_LOST_DIRECTIONS, "directions, so the conditional tables are plain factors"}};
  Names sentences;
  for (const auto& [loss, what] : kLosses) {
    if ((losses & loss) != 0)
      sentences.push_back(fmt::format("{} cannot hold {}; .json and .mrf can.", path.string(), what));
  }
  return sentences;
}

MRF_API mrf_status mrf_formats_read_model(const char* path, mrf_model** model) {
  return mrf_formats_read_model_with_warnings(path, nullptr, nullptr, model);
}

MRF_API mrf_status mrf_formats_read_model_with_warnings(const char* path,
                                                        void (*warn)(void* data, const char* sentence), void* data,
                                                        mrf_model** model) {
  return guard([&] {
    mrf_model*& read = *given_pointer(model, "model");
    Model found = model_format(given_path(path), false).read(path);
    if (const auto doubt = warn != nullptr ? doubt_about_conditionals(found) : std::nullopt) warn(data, doubt->c_str());
    read = found.release();
  });
}

MRF_API mrf_status mrf_formats_write_model(const mrf_model* model, const char* path, mrf_losses* losses) {
  return guard([&] {
    const mrf_losses lost = model_format(given_path(path), true).write(given_model(model), path);
    if (losses != nullptr) *losses = lost;
  });
}

MRF_API mrf_status mrf_formats_read_evidence(const mrf_model* model, const char* path, int32_t* evidence) {
  return guard([&] {
    const Model names = given_model(model);
    const std::string extension = files::format_extension(given_path(path));
    if (extension == ".query") throw Error(MRF_INVALID, fmt::format("{} is a query, and not evidence", path));
    copy_out(extension == ".json" ? read_named_evidence(names, path) : read_uai_evidence(names.graph(), path), evidence,
             "evidence");
  });
}

MRF_API mrf_status mrf_formats_read_query(const mrf_model* model, const char* path, uint32_t* variables,
                                          uint32_t* count) {
  return guard([&] {
    const std::vector<uint32_t> query = read_uai_query(given_model(model).graph(), given_path(path));
    *given_pointer(count, "count") = query.size();
    copy_out(query, variables, "variables");
  });
}

MRF_API mrf_status mrf_formats_write_evidence(const mrf_model* model, const char* path, const int32_t* evidence) {
  return guard([&] {
    const Model names = given_model(model);
    const auto states = given_evidence(names.graph(), evidence);
    const bool named = files::format_extension(given_path(path)) == ".json";
    files::write_file(path, named ? named_evidence_text(names, states) : uai_evidence_text(states));
  });
}

MRF_API mrf_status mrf_formats_read_result(const mrf_model* model, const char* path, mrf_task* task,
                                           mrf_answer* answer) {
  return guard([&] {
    given_pointer(task, "task");
    if (!MRF_HAS(given_pointer(answer, "answer"), best)) throw Error(MRF_INVALID, "the answer's `size` is not set");
    const Solution solution = read_uai_result(given_model(model).graph(), given_path(path));
    copy_out(solution.marginals, answer->marginals, "marginals");
    copy_out(solution.best, answer->best, "best");
    *task = solution.task;
    answer->log_z = solution.log_z;
    answer->outputs = *task == MRF_TASK_MAR ? MRF_MARGINALS : *task == MRF_TASK_PR ? MRF_LOG_Z : MRF_BEST;
    answer->best_count = answer->outputs == MRF_BEST ? 1 : 0;
  });
}

MRF_API mrf_status mrf_formats_write_result(const mrf_model* model, const char* path, mrf_task task,
                                            const mrf_answer* answer) {
  return guard([&] {
    const mrf_answer whole = read_sized(given_pointer(answer, "answer"));
    files::write_file(given_path(path), uai_result_text(given_model(model).graph(), task, whole));
  });
}

}  // namespace mrf::formats
