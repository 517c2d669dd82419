// The parts of an installation, found from libmrf's own place in it.
#pragma once

#include <filesystem>

namespace mrf::runtime {

const std::filesystem::path& bundled_folder();
std::filesystem::path worker_program();

}  // namespace mrf::runtime
