// One sweep of blocks, as flat arrays. A variable that is drawn alone is a block of one clique.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plugins/gibbs/blocks.h"

namespace mrf::gibbs {

struct Schedule {
  struct Term {
    uint32_t variable;
    uint32_t stride;
  };

  // A table that is multiplied into a clique: a factor, sliced at the states outside the block, or a child's message.
  struct Input {
    uint32_t start;       // Among the entries, or the rows. The terms are added to it.
    uint32_t first_term;  // The factor's variables outside the block.
    uint32_t end_term;
    uint32_t stride_or_map;  // A unary factor's stride; or where, in `maps`, the clique's entries have their offsets.
    bool counted;            // A factor may be an input of several blocks, of which one counts it.
  };

  // A table with a row for each state of a member's separator, and a column for each state of its variable.
  struct Clique {
    uint32_t variable;
    uint32_t states;
    uint32_t rows;
    uint32_t first_entry;  // In a block's scratch memory, like the first row.
    uint32_t first_row;
    uint32_t first_term;  // The separator.
    uint32_t end_term;
    // Its inputs: unary factors, which hold no other variable of the block, then coupling ones, then messages.
    uint32_t first_unary;
    uint32_t first_coupling;
    uint32_t first_message;
    uint32_t end_input;
  };

  Schedule(const Graph& graph, const Incidence& incidence, const Blocking& blocking);

  size_t block_count() const { return block_starts.size() - 1; }

  // In the order of elimination.
  std::span<const Clique> block(size_t index) const {
    return {cliques.data() + block_starts[index], cliques.data() + block_starts[index + 1]};
  }

  std::vector<uint32_t> block_starts = {0};
  std::vector<uint8_t> needs_logs;  // For each block.
  std::vector<Clique> cliques;
  std::vector<Input> inputs;
  std::vector<Term> terms;
  std::vector<uint32_t> maps;
  uint32_t most_entries = 0;  // In one block.
  uint32_t most_rows = 0;
  double seconds = 0;  // For one sweep of one chain.
};

}  // namespace mrf::gibbs
