// How a file becomes the inputs of a conditional random field. A model keeps it, so that new files are read alike.
#pragma once

#include <filesystem>
#include <string>

#include "mrf/crf_formats.hpp"

namespace mrf::formats {

struct CrfReading {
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

  // For a table.
  Names targets = {};
  Names numeric_columns = {};
  Names text_columns = {};
};

}  // namespace mrf::formats
