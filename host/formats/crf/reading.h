// How a file becomes the inputs of a conditional random field. A model keeps it, so that new files are read alike.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "mrf/crf_formats.hpp"

namespace mrf::formats {

struct CrfReading {
  static constexpr size_t kLastColumn = UINT32_MAX;

  // For training data. Reads the template, and throws if the options do not go together.
  static CrfReading choose(const std::filesystem::path& data, const CrfFileOptions& options);

  // A model that was trained from memory has none: it then reads the format that brings its own attributes.
  static CrfReading of(const Crf& model);

  static CrfReading from_text(std::string_view text);
  std::string to_text() const;

  mrf_crf_shape shape() const;

  std::string format = {};
  std::string unknown_label = "?";
  bool settled = false;  // Otherwise the reader learns the columns from the file.

  // For columns.
  std::string template_text = {};
  std::string template_name = "the model's template";  // Not kept.
  size_t column_count = 0;                             // With the label's.
  size_t label_column = kLastColumn;
  bool has_tabs = false;  // Between the cells, which may then hold spaces.

  // For CRFsuite's text. Models of release 1.0.0 know their attributes without the spaces at either end.
  bool keeps_spaces = true;

  // For a table.
  Names targets = {};
  Names numeric_columns = {};
  Names text_columns = {};
  Names missing = {};
  std::map<std::string, Names> values = {};  // Of the targets and the text columns that have few.
};

}  // namespace mrf::formats
