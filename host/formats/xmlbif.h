// XMLBIF 0.3, the XML form of a Bayesian network that pgmpy, pyAgrum and Weka read and write.
#pragma once

#include <filesystem>

#include "mrf/formats.h"
#include "mrf/model.hpp"

namespace mrf::formats {

Model read_xmlbif(const std::filesystem::path& path);
mrf_losses write_xmlbif(const Model& model, const std::filesystem::path& path);

}  // namespace mrf::formats
