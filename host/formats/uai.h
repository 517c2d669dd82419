// The files of the UAI inference competition.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "host/formats/model_checks.h"
#include "mrf/formats.hpp"

namespace mrf::formats {

Model read_uai(const std::filesystem::path& path);
mrf_losses write_uai(const Model& model, const std::filesystem::path& path);

Assignment read_uai_evidence(const Graph& graph, const std::filesystem::path& path);
std::vector<uint32_t> read_uai_query(const Graph& graph, const std::filesystem::path& path);
std::string uai_evidence_text(std::span<const int32_t> evidence);

// Of several solutions in a file, the last counts.
Solution read_uai_result(const Graph& graph, const std::filesystem::path& path);
std::string uai_result_text(const Graph& graph, mrf_task task, const mrf_answer& answer);

}  // namespace mrf::formats
