// What the program and Python need beyond mrf/formats.hpp.
#pragma once

#include <filesystem>

#include "mrf/formats.hpp"

namespace mrf::formats {

// Throws unless the name is of a format that can be written, in a folder that allows it. Call it before long work.
void check_model_writable(const std::filesystem::path& path);

// Throws if the format takes only Bayesian networks, and the structure is none.
void check_can_hold(const std::filesystem::path& path, const Model& structure);

// A warning for each thing that a file has lost.
Names sentences_for(mrf_losses losses, const std::filesystem::path& path);

}  // namespace mrf::formats
