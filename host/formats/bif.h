// Bayesian networks in the Bayesian Interchange Format.
#pragma once

#include <filesystem>

#include "mrf/formats.h"
#include "mrf/model.hpp"

namespace mrf::formats {

// Each conditional table becomes a factor over the parents and then the child.
Model read_bif(const std::filesystem::path& path);
mrf_losses write_bif(const Model& model, const std::filesystem::path& path);

}  // namespace mrf::formats
