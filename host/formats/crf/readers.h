// The reader of each format.
#pragma once

#include "host/formats/crf_reader.h"

namespace mrf::formats {

std::unique_ptr<CrfReader> open_columns(const std::filesystem::path& path, CrfReading reading);
std::unique_ptr<CrfReader> open_crfsuite(const std::filesystem::path& path, CrfReading reading);
std::unique_ptr<CrfReader> open_table(const std::filesystem::path& path, CrfReading reading, TableDialect dialect);
std::unique_ptr<CrfReader> open_graphs(const std::filesystem::path& path, CrfReading reading);

}  // namespace mrf::formats
