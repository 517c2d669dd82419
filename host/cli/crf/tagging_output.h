// Tagged inputs, each in the manner of the format that it was read from.
#pragma once

#include <vector>

#include "host/cli/output/output.h"
#include "host/formats/crf_reader.h"
#include "mrf/crf_tagger.hpp"

namespace mrf::cli {

class TaggingOutput {
 public:
  TaggingOutput(const Crf& model, const CrfRequest& request, Output& out);

  // As crf_test prints: a line for each node with its cells and its label, and a blank line after each labelling.
  void print_lines(const formats::CrfReader& reader, const CrfTagging& tagging) const;

  // CSV, with a row for each labelling.
  void print_header() const;
  void print_rows(uint64_t row, const CrfTagging& tagging) const;

 private:
  const CrfRequest& request_;
  Output& out_;
  Names targets_;
  std::vector<Names> labels_;  // By target.
  Names column_labels_;  // Those of a sequence. Columns have no quoting, so a tab or a line end becomes its symbol.
};

}  // namespace mrf::cli
