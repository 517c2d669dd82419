#include "host/cli/model_files.h"

#include "host/cli/flags/flag.h"
#include "host/cli/interrupts.h"
#include "host/cli/output/output.h"
#include "host/files/input.h"
#include "host/formats/formats.h"

namespace mrf::cli {

void refuse_model_name(const std::filesystem::path& path, const char* contents) {
  const std::string extension = files::format_extension(path);
  for (const char* taken : {".json", ".mrf", ".uai", ".bif", ".fg"}) {
    if (extension == taken)
      throw UsageError(fmt::format("{} is named like a network, but would hold {}", path.string(), contents));
  }
}

Model load_model(const std::filesystem::path& path) {
  if (files::format_extension(path) == ".crf") {
    throw UsageError(fmt::format("{} is a CRF; apply it with `mrf crf tag`, or make a network with `mrf crf export`",
                                 path.string()));
  }
  Names warnings;
  Model model = with_activity("reading " + path.string(), [&] { return read_model_with_warnings(path, warnings); });
  warn(warnings);
  return model;
}

Crf load_crf(const std::filesystem::path& path) {
  return with_activity("reading " + path.string(), [&] { return Crf::read(path); });
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const mrf_losses losses = with_activity("writing " + path.string(), [&] { return write_model(model, path); });
  warn(formats::sentences_for(losses, path));
}

}  // namespace mrf::cli
