// The phrases that labels such as B-NP and I-NP mark, by the rules of the CoNLL shared tasks' scorer, conlleval.
#pragma once

#include <compare>
#include <span>
#include <string_view>
#include <vector>

namespace mrf::runtime::crf {

struct Chunk {
  size_t begin;
  size_t end;
  std::string_view type;

  auto operator<=>(const Chunk&) const = default;
};

// A chunk begins at B, and at any I or E that does not go on with a chunk of its type. It ends after E, and before
// anything that does not go on with it. S is a chunk by itself, M stands for I, L for E, and U and W for S.
// Any other label is outside. They come in order.
std::vector<Chunk> find_chunks(std::span<const std::string_view> labels);

// Whether these, which are all the labels, mark chunks: some as B-NP does, or all as a bare B or I does.
bool mark_chunks(std::span<const std::string_view> labels);

}  // namespace mrf::runtime::crf
