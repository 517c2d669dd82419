// Tagged inputs, each in the manner of the format that it was read from.
#pragma once

#include <vector>

#include "host/cli/output/json_writer.h"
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

  void write_object(const CrfTagging& tagging, JsonWriter& json) const;

 private:
  const Names& labels_of(uint32_t node) const { return labels_[labels_.size() == 1 ? 0 : node]; }
  void write_labelling(const CrfTagging& tagging, uint32_t rank, JsonWriter& json) const;

  const CrfRequest& request_;
  Output& out_;
  Names targets_;
  std::vector<Names> labels_;  // By target.
  Names column_labels_;  // Those of a sequence. Columns have no quoting, so a tab or a line end becomes its symbol.
};

}  // namespace mrf::cli
