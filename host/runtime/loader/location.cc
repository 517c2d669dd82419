#include "host/runtime/loader/location.h"

#include <dlfcn.h>

namespace mrf::runtime {
namespace {

std::filesystem::path find_bundled_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_bundled_folder), &library);
  std::error_code error;
  const std::filesystem::path file = std::filesystem::canonical(library.dli_fname, error);
  return (error ? std::filesystem::path("/") : file.parent_path()) / MRF_PLUGIN_FOLDER;  // Never a relative path.
}

// Found as libmrf loads, since its path may be relative to a working folder that later changes.
const std::filesystem::path kBundledFolder = find_bundled_folder();

}  // namespace

const std::filesystem::path& bundled_folder() { return kBundledFolder; }

std::filesystem::path worker_program() { return kBundledFolder.parent_path() / "mrf-worker"; }

}  // namespace mrf::runtime
