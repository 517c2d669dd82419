// Other tools' files. formats.h has the details of each call.
//
//   mrf::Model model = mrf::read_model("grid.uai.gz");
//   mrf::Result result = host.open(model).run({.evidence = mrf::read_evidence(model, "grid.evid")});
//   mrf::write_result(result, "grid.MAR", MRF_TASK_MAR);
#pragma once

#include <filesystem>
#include <vector>

#include "mrf/formats.h"
#include "mrf/result.hpp"

namespace mrf {

inline Model read_model(const std::filesystem::path& path) {
  return Model::adopt(made<mrf_model*>(mrf_formats_read_model, path.c_str()));
}

// It adds to `warnings`.
inline Model read_model_with_warnings(const std::filesystem::path& path, std::vector<std::string>& warnings) {
  const auto add = [](void* list, const char* sentence) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(sentence);
  };
  return Model::adopt(made<mrf_model*>(mrf_formats_read_model_with_warnings, path.c_str(), +add, &warnings));
}

inline mrf_losses write_model(const Model& model, const std::filesystem::path& path) {
  return made<mrf_losses>(mrf_formats_write_model, model.get(), path.c_str());
}

inline Assignment read_evidence(const Model& model, const std::filesystem::path& path) {
  Assignment evidence(model.graph().variable_count);
  check(mrf_formats_read_evidence(model.get(), path.c_str(), evidence.data()));
  return evidence;
}

inline void write_evidence(const Model& model, const std::filesystem::path& path, const Assignment& evidence) {
  if (evidence.size() != model.graph().variable_count) throw Error(MRF_INVALID, "the evidence is for another model");
  check(mrf_formats_write_evidence(model.get(), path.c_str(), evidence.data()));
}

inline std::vector<uint32_t> read_query(const Model& model, const std::filesystem::path& path) {
  std::vector<uint32_t> variables(model.graph().variable_count);
  variables.resize(made<uint32_t>(mrf_formats_read_query, model.get(), path.c_str(), variables.data()));
  return variables;
}

// What a result file holds: the task says which of the other three.
struct Solution {
  mrf_task task = MRF_TASK_MAR;
  double log_z = 0;
  std::vector<double> marginals = {};  // By state.
  Assignment best = {};
};

inline Solution read_result(const Model& model, const std::filesystem::path& path) {
  Solution solution{.marginals = std::vector<double>(model.graph().state_total()),
                    .best = Assignment(model.graph().variable_count, MRF_UNOBSERVED)};
  auto answer = sized<mrf_answer>();
  answer.marginals = solution.marginals.data();
  answer.best = solution.best.data();
  check(mrf_formats_read_result(model.get(), path.c_str(), &solution.task, &answer));
  solution.log_z = answer.log_z;
  return solution;
}

inline void write_result(const Result& result, const std::filesystem::path& path, mrf_task task) {
  check(mrf_formats_write_result(result.model().get(), path.c_str(), task, &result.answer()));
}

}  // namespace mrf
