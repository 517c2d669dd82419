#include "host/formats/crf_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/formats/crf/readers.h"

namespace mrf::formats {

std::unique_ptr<CrfReader> CrfReader::open(const std::filesystem::path& path, CrfReading reading,
                                           const TableDialect& dialect) {
  if (reading.shape() == MRF_CRF_TABLE) return open_table(path, std::move(reading), dialect);
  if (dialect.separator != '\0' || !dialect.skip_lines.empty() || !dialect.missing.empty()) {
    throw Error(MRF_INVALID, "only a table takes a separator, lines to skip or texts that mark a missing cell");
  }
  if (reading.shape() == MRF_CRF_GRAPH) return open_graphs(path, std::move(reading));
  const auto open_sequences = reading.format == "columns" ? open_columns : open_crfsuite;
  return open_sequences(path, std::move(reading));
}

CrfData CrfReader::read_all() {
  CrfData data(reading_.shape(), reading_.targets);
  while (const mrf_crf_input* input = next()) {
    if (!counts_) continue;
    blaming_input([&] { data.add(*input); });
    ++totals_.inputs;
    totals_.nodes += input->node_count;
    totals_.unlabelled += std::count(input->labels, input->labels + input->node_count, nullptr);
  }
  if (totals_.unlabelled == totals_.nodes) {
    throw Error(MRF_INVALID, name_ + (totals_.inputs == 0 ? ": it has no examples" : ": it has no labels"));
  }
  data.set_reading(reading_.to_text());
  return data;
}

void CrfReader::check_length(size_t node_count, uint64_t line) const {
  if (node_count <= MRF_CRF_MAX_NODES) return;
  throw files::line_error(
      name_, line,
      fmt::format("the sequence is longer than the limit of {}; blank lines must separate sequences",
                  int{MRF_CRF_MAX_NODES}),
      MRF_TOO_LARGE);
}

}  // namespace mrf::formats
