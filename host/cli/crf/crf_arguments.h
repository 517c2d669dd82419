// What the commands that apply a conditional random field share.
#pragma once

#include <memory>
#include <optional>

#include "host/cli/flags/dialect_flags.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/model_files.h"
#include "host/cli/output/output.h"
#include "host/formats/crf_reader.h"
#include "mrf/crf_tagger.hpp"

namespace mrf::cli {

// MODEL and DATA.
struct CrfArguments {
  std::filesystem::path model_path;
  std::filesystem::path data_path;
  TableDialect dialect;

  Flags flags() {
    return Flags{positional("MODEL", "From `mrf crf train`", model_path),
                 positional("DATA", "In the format that it was trained on; - is standard input", data_path)} +
           in_group("For a table", dialect_flags(dialect));
  }

  std::unique_ptr<formats::CrfReader> open_data(const Crf& model) const {
    return formats::CrfReader::open(data_path, formats::CrfReading::of(model), dialect);
  }

  CrfTagger open_tagger(const JobFlags& job) const {
    const Host host = job.host();
    Crf model = load_crf(model_path);
    BackendOptions options = job.backend_options();
    options.run_count = 0;  // A stream does not say how long it is.
    return {host, std::move(model), options};
  }

  // Runs a tagger's work on each example. The backend keeps the time within one.
  template <class Work>
  void for_each_example(formats::CrfReader& reader, const JobFlags& job, const Work& work) const {
    lift_deadline();
    std::optional<Activity> activity;
    if (data_path != "-") activity.emplace("tagging " + reader.name());  // It would write over what is being typed.
    uint64_t count = 0;
    for (; const mrf_crf_input* example = reader.next(); ++count) {
      job.require_time_left();
      reader.blaming_input([&] { work(*example); });
    }
    if (count == 0) throw Error(MRF_INVALID, reader.name() + ": it has no examples");
    warn(reader.warnings());
  }
};

}  // namespace mrf::cli
