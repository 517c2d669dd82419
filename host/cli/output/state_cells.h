// The states of a model as cells of CSV.
#pragma once

#include <filesystem>
#include <vector>

#include "host/cli/output/csv.h"
#include "host/cli/output/output.h"
#include "host/files/input.h"
#include "mrf/model.hpp"

namespace mrf::cli {

inline char separator_for(const std::filesystem::path& path) {
  return files::format_extension(path) == ".tsv" ? '\t' : ',';
}

class StateCells {
 public:
  explicit StateCells(const Model& model) : model_(model), plain_(model.graph().variable_count, 1) {
    const Graph graph = model.graph();
    for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
      for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
        if (!is_plain_cell(model.state_name(variable, state))) plain_[variable] = 0;
      }
    }
  }

  void write(uint32_t variable, int32_t state, Output& out) const {
    const std::string_view name = model_.state_name(variable, state);
    plain_[variable] != 0 ? out.write(name) : out.write(csv_cell(name));
  }

 private:
  const Model& model_;
  std::vector<uint8_t> plain_;  // By variable: whether all its states are written as they stand.
};

}  // namespace mrf::cli
