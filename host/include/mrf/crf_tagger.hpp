// Applying and scoring a conditional random field. crf_tagger.h has the details of each call and field.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mrf/crf.hpp"
#include "mrf/crf_tagger.h"

namespace mrf {

struct CrfRequest {
  uint32_t best_count = 1;
  bool probabilities = false;
  bool marginals = false;
  bool fixes_labels = false;
  uint64_t seed = 0;
  Monitor monitor = {};
};

inline namespace detail {

// A CrfRequest as the C API takes it. It points to that.
class CCrfRequest : public mrf_crf_request {
 public:
  explicit CCrfRequest(const CrfRequest& request)
      : mrf_crf_request{sizeof(mrf_crf_request),
                        request.best_count,
                        request.probabilities,
                        request.marginals,
                        request.fixes_labels,
                        request.seed,
                        &monitor_},
        monitor_(c_monitor(request.monitor)) {}
  CCrfRequest(const CCrfRequest&) = delete;

  const mrf_crf_request* get() const { return this; }

 private:
  mrf_monitor monitor_;
};

}  // namespace detail

// A view, valid until its tagger's next use.
class CrfTagging : public mrf_crf_tagging {
 public:
  CrfTagging(const mrf_crf_tagging* tagging, const Crf& model) : mrf_crf_tagging(read_sized(tagging)), model_(&model) {}

  std::span<const int32_t> labelling(uint32_t rank = 0) const {
    require(rank < best_count, "labelling of that rank");
    return {best + size_t{rank} * node_count, node_count};
  }

  std::string_view label(uint32_t node, uint32_t rank = 0) const {
    require(node < node_count, "node with that number");
    return mrf_crf_label(model_->get(), model_->target_of(node), labelling(rank)[node]);
  }

  Names labels(uint32_t rank = 0) const {
    Names names;
    for (uint32_t node = 0; node < node_count; ++node) names.emplace_back(label(node, rank));
    return names;
  }

  // By the number of the label.
  std::span<const double> marginal(uint32_t node) const {
    require(marginals != nullptr, "marginals");
    require(node < node_count, "node with that number");
    return {marginals + marginal_starts[node], marginals + marginal_starts[node + 1]};
  }

 private:
  static void require(bool present, const char* part) {
    if (!present) throw Error(MRF_INVALID, std::string("the tagging has no ") + part);
  }

  const Crf* model_;
};

// For one thread at a time.
class CrfTagger {
 public:
  CrfTagger(const Host& host, Crf model, const BackendOptions& options = {})
      : model_(std::move(model)),
        tagger_(made<mrf_crf_tagger*>(mrf_crf_tagger_open, host.get(), model_.get(), CBackendOptions(options).get())) {}

  mrf_crf_tagger* get() { return tagger_.get(); }
  const Crf& model() const { return model_; }

  CrfTagging tag(const mrf_crf_input& input, const CrfRequest& request = {}) {
    return {made<const mrf_crf_tagging*>(mrf_crf_tag, get(), &input, CCrfRequest(request).get()), model_};
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    while (const char* warning = mrf_crf_tagger_warning(tagger_.get(), all.size())) all.emplace_back(warning);
    return all;
  }

 private:
  Crf model_;
  Handle<mrf_crf_tagger, mrf_crf_tagger_free> tagger_;
};

class CrfEvaluation {
 public:
  void add(CrfTagger& tagger, const mrf_crf_input& input, const CrfRequest& request = {}) {
    check(mrf_crf_evaluate(evaluation_.get(), tagger.get(), &input, CCrfRequest(request).get()));
  }

  // What it points to is valid until this evaluation's next use.
  mrf_crf_scores scores() {
    return read_sized(made<const mrf_crf_scores*>(mrf_crf_evaluation_scores, evaluation_.get()));
  }

 private:
  Handle<mrf_crf_evaluation, mrf_crf_evaluation_free> evaluation_{made<mrf_crf_evaluation*>(mrf_crf_evaluation_new)};
};

}  // namespace mrf
