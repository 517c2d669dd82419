#include "host/cli/crf/tagging_output.h"

#include <cmath>

#include "host/cli/output/csv.h"
#include "host/cli/output/text.h"

namespace mrf::cli {

TaggingOutput::TaggingOutput(const Crf& model, const CrfRequest& request, Output& out)
    : request_(request), out_(out), targets_(model.targets()) {
  for (uint32_t target = 0; target < targets_.size(); ++target) labels_.push_back(model.labels(target));
  for (const std::string& label : labels_.front()) {
    column_labels_.push_back(label.find_first_of("\t\r\n") == label.npos ? label : printable(label));
  }
}

void TaggingOutput::print_lines(const formats::CrfReader& reader, const CrfTagging& tagging) const {
  for (uint32_t rank = 0; rank < tagging.best_count; ++rank) {
    if (request_.probabilities) {
      out_.print("# {}{:.6g}\n", request_.best_count > 1 ? fmt::format("{} ", rank) : "",
                 std::exp(tagging.log_probabilities[rank]));
    }
    for (uint32_t node = 0; node < tagging.node_count; ++node) {
      for (const std::string_view cell : reader.cells(node)) {
        out_.write(cell);
        out_.write('\t');
      }
      const Names& labels = column_labels_;
      const int32_t chosen = tagging.labelling(rank)[node];
      out_.write(labels[chosen]);
      if (request_.marginals) {
        const auto marginal = tagging.marginal(node);
        out_.print("/{:.6f}", marginal[chosen]);
        for (size_t label = 0; label < labels.size(); ++label)
          out_.print("\t{}/{:.6f}", labels[label], marginal[label]);
      }
      out_.write('\n');
    }
    out_.write('\n');
  }
}

void TaggingOutput::print_header() const {
  if (request_.best_count > 1) out_.write("row,");
  for (size_t target = 0; target < targets_.size(); ++target)
    out_.print("{}{}", target > 0 ? "," : "", csv_cell(targets_[target]));
  if (request_.probabilities) out_.write(",probability");
  for (size_t target = 0; request_.marginals && target < targets_.size(); ++target) {
    for (const std::string& label : labels_[target]) out_.print(",{}", csv_cell(targets_[target] + '=' + label));
  }
  out_.write('\n');
}

void TaggingOutput::print_rows(uint64_t row, const CrfTagging& tagging) const {
  for (uint32_t rank = 0; rank < tagging.best_count; ++rank) {
    if (request_.best_count > 1) out_.print("{},", row);
    for (uint32_t node = 0; node < tagging.node_count; ++node) {
      out_.print("{}{}", node > 0 ? "," : "", csv_cell(tagging.label(node, rank)));
    }
    if (request_.probabilities) out_.print(",{:.6g}", std::exp(tagging.log_probabilities[rank]));
    for (uint32_t node = 0; request_.marginals && node < tagging.node_count; ++node) {
      for (const double probability : tagging.marginal(node)) out_.print(",{:.6g}", probability);
    }
    out_.write('\n');
  }
}

}  // namespace mrf::cli
