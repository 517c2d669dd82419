#include "host/cli/model_files.h"

#include "host/cli/interrupts.h"
#include "host/cli/output/output.h"
#include "mrf/formats.hpp"

namespace mrf::cli {

Model load_model(const std::filesystem::path& path) {
  return with_activity("reading " + path.string(), [&] { return read_model(path); });
}

Crf load_crf(const std::filesystem::path& path) {
  return with_activity("reading " + path.string(), [&] { return Crf::read(path); });
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const mrf_losses losses = with_activity("writing " + path.string(), [&] { return write_model(model, path); });
  const auto report = [&](mrf_losses loss, const char* what) {
    if ((losses & loss) != 0) warn(fmt::format("{} cannot hold {}; .json and .mrf can.", path.string(), what));
  };
  report(MRF_LOST_NAMES, "names, so it numbers the variables and states from 0");
  report(MRF_LOST_TYING, "shared tables, so each factor has a copy");
  report(MRF_LOST_PARAMETERS, "weights or frozen tables, so all are plain values");
}

}  // namespace mrf::cli
