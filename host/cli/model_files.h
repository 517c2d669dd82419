// Models in the format that a file's name asks for.
#pragma once

#include <filesystem>

#include "mrf/crf.hpp"
#include "mrf/model.hpp"

namespace mrf::cli {

Model load_model(const std::filesystem::path& path);
Crf load_crf(const std::filesystem::path& path);

// Warns of what the format cannot hold.
void save_model(const Model& model, const std::filesystem::path& path);

// For an output that is something else, which `contents` says.
void refuse_model_name(const std::filesystem::path& path, const char* contents);

}  // namespace mrf::cli
