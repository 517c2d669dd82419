// Checks that the readers and writers of models share.
#pragma once

#include <cstdint>
#include <filesystem>

#include "host/formats/scanner.h"
#include "mrf/formats.h"
#include "mrf/model.hpp"

namespace mrf::formats {

// A few bytes of a sparse format can stand for a vast table, so there is a limit on the entries that a file leaves out.
inline constexpr uint64_t kMaxImpliedEntries = uint64_t{1} << 26;

// Adds to a file's count of those.
void count_implied_entries(const Scanner& scanner, uint64_t more, uint64_t& total);

// The size of a table once a variable with `states` is added to its scope. Over the model's limit is an error.
uint64_t widen_table(const Scanner& scanner, uint64_t size, uint64_t states);

// For a format that holds values: throws unless a double can hold the exponential of every log-value.
void require_plain_values(const Model& model, const std::filesystem::path& path);

// What is lost by a format that has a table of plain values on each factor.
mrf_losses losses_by_plain_tables(const Model& model);

// The same, if it also numbers the states, and has no directions.
mrf_losses losses_by_numbering(const Model& model, bool keeps_variable_names);

}  // namespace mrf::formats
