// A graph whose pairwise factors form paths, laid out as one line of steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mrf/plugin/graph.hpp"

namespace mrf::chain {

// An array "by row" has a row for each step, padded to whole vectors.
constexpr size_t padded(size_t states) { return (states + 3) / 4 * 4; }

struct Step {
  uint32_t variable;
  uint32_t states;
  size_t row;  // Where its row starts.
};

// A pairwise factor between a step and the one before it.
struct Transition {
  uint64_t table_start;
  bool transposed;  // The earlier step runs fastest.

  bool operator==(const Transition&) const = default;
};

// Consecutive steps that are entered through the same tables. The first step of a path is a segment of its own.
struct Segment {
  uint32_t first;
  uint32_t count;
  uint32_t previous_states;  // 0 where a path starts.
  uint32_t states;
  bool checks_stop;  // Set about every millisecond of work.

  bool starts_path() const { return previous_states == 0; }
  uint32_t last() const { return first + count - 1; }
};

// Lists of values, one list for each step.
template <class T>
struct BySteps {
  std::vector<uint32_t> starts;
  std::vector<T> values;

  std::span<const T> operator[](size_t step) const {
    return {values.data() + starts[step], values.data() + starts[step + 1]};
  }
};

struct Paths {
  // Throws MRF_UNSUPPORTED, at the first factor that shows it, for any other graph.
  explicit Paths(const Graph& graph);

  std::vector<Step> steps;
  std::vector<Segment> segments;
  BySteps<uint64_t> unary_tables;  // Where each starts.
  BySteps<Transition> transitions;
  std::vector<uint64_t> constants;  // Tables of one entry.

  size_t row_total = 0;
  size_t widest_row = 0;
  size_t largest_link = 0;  // Entries, with both sides padded.
};

}  // namespace mrf::chain
