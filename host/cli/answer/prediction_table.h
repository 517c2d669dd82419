// The CSV that `mrf predict` writes: the columns that are kept, and then those of each row's answer.
#pragma once

#include <string>
#include <vector>

#include "host/cli/output/state_cells.h"
#include "mrf/batch.hpp"

namespace mrf::cli {

class PredictionTable {
 public:
  // `outputs` is MRF_MARGINALS, MRF_BEST or MRF_LOG_Z. The last has no use for the variables.
  PredictionTable(const Model& model, mrf_outputs outputs, std::vector<uint32_t> variables, const Names& kept,
                  char separator);

  size_t answer_width() const { return answer_width_; }

  void write_header(Output& out) const;

  // Adds a kept cell, and the separator after it.
  void append_kept(std::string_view cell, std::string& text) const;

  // The rest of a line. An impossible row has empty cells, or a log Z of -inf.
  void write_answer(const BatchResult& result, size_t row, Output& out) const;

 private:
  mrf_outputs outputs_;
  std::vector<uint32_t> variables_;
  char separator_;
  StateCells cells_;
  Names header_;
  size_t answer_width_;
};

}  // namespace mrf::cli
