// Checks that the readers and writers of models share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "core/graph/network.h"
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

// Throws, naming a cycle, unless the arcs from parents to children have none.
void require_acyclic(const Model& model, std::span<const core::Edge> arcs, const std::string& file);

// Where the child is in the scope of each conditional table.
enum class Child { kFirst, kLast };

// A sentence that names the children whose tables have a row that does not sum to 1, if any has.
std::optional<std::string> doubt_about_conditionals(const Model& model, Child child);

// A model as it was read.
struct ModelFile {
  Model model;
  bool is_bayesian = false;  // Each factor is the conditional table of its last variable.
};

// For a format that holds values: throws unless a double can hold the exponential of every log-value.
void require_plain_values(const Model& model, const std::filesystem::path& path);

// What is lost by a format that numbers the states and shares no tables.
mrf_losses losses_by_numbering(const Model& model, bool keeps_variable_names);

}  // namespace mrf::formats
