#include "host/crf/chunks.h"

#include <algorithm>

namespace mrf::runtime::crf {
namespace {

bool has_tag(std::string_view label, std::string_view tags) {
  return !label.empty() && (label.size() == 1 || label[1] == '-' || label[1] == '_') &&
         tags.find(label[0]) != std::string_view::npos;
}

}  // namespace

std::vector<Chunk> find_chunks(std::span<const std::string_view> labels) {
  std::vector<Chunk> chunks;
  bool open = false;
  for (size_t position = 0; position < labels.size(); ++position) {
    const std::string_view label = labels[position];
    const std::string_view type = label.substr(std::min<size_t>(2, label.size()));
    if (open && has_tag(label, "IMEL") && type == chunks.back().type) {
      ++chunks.back().end;
    } else if (has_tag(label, "BIMELSUW")) {
      chunks.push_back({position, position + 1, type});
    }
    open = has_tag(label, "BIM");
  }
  return chunks;
}

bool mark_chunks(std::span<const std::string_view> labels) {
  const auto has_type = [](std::string_view label) { return label.size() > 1 && has_tag(label, "BI"); };
  const auto is_bare_tag = [](std::string_view label) { return label.size() == 1 && has_tag(label, "BIMELSUWO"); };
  const auto is_inside = [](std::string_view label) { return has_tag(label, "IEO"); };
  return std::ranges::any_of(labels, has_type) ||
         (std::ranges::all_of(labels, is_bare_tag) && std::ranges::count(labels, "B") > 0 &&
          std::ranges::any_of(labels, is_inside));
}

}  // namespace mrf::runtime::crf
