// Builds an mrf_crf_input, which crf.h describes.
//
//   mrf::CrfInput sentence;
//   sentence.add_node("DT").add("word=the").add("length", 3);
//   sentence.add_node("NN").add("word=cat");
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mrf/crf.h"
#include "mrf/library.hpp"

namespace mrf {

// It copies the text that it is given. One that is cleared and filled again reuses its memory.
class CrfInput {
 public:
  using Label = std::optional<std::string_view>;

  // All nodes come before any edge.
  CrfInput& add_node(Label label = std::nullopt) {
    if (!edges_.empty()) throw Error(MRF_INVALID, "an input's nodes must be added before its edges");
    add_label(label);
    return begin_list();
  }
  CrfInput& add_edge(uint32_t first, uint32_t second) {
    edges_.insert(edges_.end(), {first, second});
    return begin_list();
  }

  // For a table, in place of nodes: a label for each target.
  CrfInput& add_row(const std::vector<Label>& labels) {
    for (const Label& label : labels) add_label(label);
    return begin_list();
  }

  // Gives an attribute to the node, edge or row that was added last.
  CrfInput& add(std::string_view name, double value = 1) {
    if (starts_.size() == 1) throw Error(MRF_INVALID, "an attribute needs a node before it");
    attributes_.push_back({nullptr, value, name.size()});
    names_.append(name).push_back('\0');
    ++starts_.back();
    return *this;
  }

  void set_weight(double weight) {
    if (!(weight > 0)) throw Error(MRF_INVALID, "an input's weight must be positive");
    weight_ = weight;
  }

  uint32_t node_count() const { return static_cast<uint32_t>(label_starts_.size()); }

  void clear() {
    names_.clear();
    label_text_.clear();
    label_starts_.clear();
    attributes_.clear();
    edges_.clear();
    starts_.resize(1);
    weight_ = 0;
  }

  // Valid until the next change.
  operator const mrf_crf_input&() {  // NOLINT(google-explicit-constructor)
    const char* name = names_.data();
    for (mrf_crf_attribute& attribute : attributes_) {
      attribute.name = name;
      name += attribute.length + 1;
    }
    labels_.clear();
    for (const size_t start : label_starts_) labels_.push_back(start == kUnknown ? nullptr : &label_text_[start]);
    // A table's row has one list for several nodes. The rest are there, so that any shape may safely read it.
    padded_starts_ = starts_;
    padded_starts_.resize(1 + node_count() + edges_.size() / 2, starts_.back());
    return view_ = {sizeof(mrf_crf_input),
                    node_count(),
                    static_cast<uint32_t>(edges_.size() / 2),
                    edges_.data(),
                    padded_starts_.data(),
                    attributes_.data(),
                    labels_.data(),
                    weight_};
  }

 private:
  static constexpr size_t kUnknown = std::string::npos;

  void add_label(Label label) {
    label_starts_.push_back(label ? label_text_.size() : kUnknown);
    if (label) label_text_.append(*label).push_back('\0');
  }

  CrfInput& begin_list() {
    starts_.push_back(attributes_.size());
    return *this;
  }

  std::string names_;
  std::string label_text_;
  std::vector<size_t> label_starts_;
  std::vector<mrf_crf_attribute> attributes_;
  std::vector<uint32_t> edges_;
  std::vector<uint64_t> starts_ = {0};
  double weight_ = 0;

  std::vector<const char*> labels_;
  std::vector<uint64_t> padded_starts_;
  mrf_crf_input view_{};
};

}  // namespace mrf
