// Data as a trainer takes them.
#pragma once

#include <deque>
#include <vector>

#include "host/crf/data.h"
#include "host/crf/field.h"

namespace mrf::runtime::crf {

// In a field's numbers for attributes and labels. Inputs of one topology follow each other, in memory too, since that
// is the order in which they are worked on. Those with no known label are left out: they have probability 1.
class Corpus {
 public:
  Corpus(const Data& data, const Field& field, uint64_t memory_limit);
  Corpus(const Corpus&) = delete;

  std::span<const mrf_example* const> examples() const { return pointers_; }

 private:
  struct Translation;
  void append(const Data& data, const Translation& translation, const Data::Input& input, uint32_t node_count);

  std::deque<core::FactorGraph> structures_;
  std::deque<Graph> graphs_;
  AttributeLists lists_;
  std::vector<int32_t> labels_;
  std::vector<double> weights_;
  std::vector<mrf_example> examples_;
  std::vector<const mrf_example*> pointers_;
};

}  // namespace mrf::runtime::crf
