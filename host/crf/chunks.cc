#include "host/crf/chunks.h"

#include <algorithm>

namespace mrf::runtime::crf {
namespace {

bool has_tag(std::string_view label, std::string_view tags) {
  return !label.empty() && (label.size() == 1 || label[1] == '-') && tags.find(label[0]) != std::string_view::npos;
}

}  // namespace

std::vector<Chunk> find_chunks(std::span<const std::string_view> labels) {
  std::vector<Chunk> chunks;
  bool open = false;
  for (size_t position = 0; position < labels.size(); ++position) {
    const std::string_view label = labels[position];
    const std::string_view type = label.substr(std::min<size_t>(2, label.size()));
    if (open && has_tag(label, "IEL") && type == chunks.back().type) {
      ++chunks.back().end;
    } else if (has_tag(label, "BIELSU")) {
      chunks.push_back({position, position + 1, type});
    }
    open = has_tag(label, "BI");
  }
  return chunks;
}

bool marks_chunk(std::string_view label) { return label.size() > 1 && has_tag(label, "BI"); }

}  // namespace mrf::runtime::crf
