// Reading the inputs of a conditional random field. crf_formats.h has the details of each call and field.
//
//   const mrf::CrfData data = mrf::CrfFile("train.txt", {.template_path = "words.template"}).read_all();
//   mrf::CrfTagger tagger(host, mrf::train_crf(host, data).model);
//   mrf::CrfFile test("test.txt", tagger.model());
//   while (const mrf_crf_input* sentence = test.next()) use(tagger.tag(*sentence).labels());
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "mrf/crf.hpp"
#include "mrf/crf_formats.h"
#include "mrf/table_dialect.hpp"

namespace mrf {

// What is empty is not given.
struct CrfFileOptions {
  std::string format = {};
  std::filesystem::path template_path = {};
  Names targets = {};
  std::string unknown_label = {};
  std::string reading = {};
  TableDialect dialect = {};
  std::optional<uint32_t> label_column = {};
};

class CrfFile {
 public:
  explicit CrfFile(const std::filesystem::path& path, const CrfFileOptions& options = {}) {
    const auto given = [](const auto& text) { return text.empty() ? nullptr : text.c_str(); };
    std::vector<const char*> targets;
    for (const std::string& target : options.targets) targets.push_back(target.c_str());
    const CTableDialect dialect(options.dialect);
    const mrf_crf_reader_options c_options = {sizeof(mrf_crf_reader_options),
                                              given(options.format),
                                              given(options.template_path),
                                              targets.data(),
                                              static_cast<uint32_t>(targets.size()),
                                              given(options.unknown_label),
                                              given(options.reading),
                                              &dialect,
                                              options.label_column ? &*options.label_column : nullptr};
    reader_.reset(made<mrf_crf_reader*>(mrf_crf_reader_open, path.c_str(), &c_options));
  }

  // As the model's training data were read.
  CrfFile(const std::filesystem::path& path, const Crf& model)
      : CrfFile(path, {.reading = std::string(model.reading())}) {}

  const mrf_crf_input* next() { return made<const mrf_crf_input*>(mrf_crf_reader_next, reader_.get()); }
  CrfData read_all() { return CrfData::adopt(made<mrf_crf_data*>(mrf_crf_reader_read_all, reader_.get())); }
  std::string reading() { return made<const char*>(mrf_crf_reader_reading, reader_.get()); }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    while (const char* warning = mrf_crf_reader_warning(reader_.get(), all.size())) all.emplace_back(warning);
    return all;
  }

 private:
  Handle<mrf_crf_reader, mrf_crf_reader_free> reader_;
};

}  // namespace mrf
