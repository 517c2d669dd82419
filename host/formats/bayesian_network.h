// What the formats for Bayesian networks share.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/graph/conditional_rows.h"
#include "mrf/model.hpp"

namespace mrf::formats {

// Makes the last variable of each factor its child. A failure names the file.
void make_last_variables_children(Model& model, const std::string& file);

// A sentence that names the children whose tables have a row that does not sum to 1, if any has.
std::optional<std::string> doubt_about_conditionals(const Model& model);

// Throws unless the model is a Bayesian network whose probabilities a double can hold.
void require_bayesian(const Model& model, const std::filesystem::path& path);

// The parents' states in a row of a conditional table.
Names states_of_row(const Model& model, Scope parents, size_t row);

// One conditional table, as a writer lists it.
struct Family {
  Family(const Model& model, uint32_t factor);

  std::string probabilities(size_t row, const char* separator) const;

  uint32_t child;
  std::vector<uint32_t> parents;
  core::ConditionalRows rows;
  std::span<const double> log_table;
};

}  // namespace mrf::formats
