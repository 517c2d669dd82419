// A multiple sequence alignment, as a table with a row for each sequence and a column for each position.
#pragma once

#include <filesystem>

#include "mrf/data_table.hpp"

namespace mrf::formats {

// By its name: FASTA, A2M or A3M.
bool is_alignment(const std::filesystem::path& path);

DataTable read_alignment(const std::filesystem::path& path, const DataTableOptions& options);

}  // namespace mrf::formats
