// An input's way through a field: look its attributes up, fill its tables, and ask a backend.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/execution/digest.h"
#include "core/training/packed_map.h"
#include "host/crf/field.h"
#include "host/crf/misspellings.h"
#include "host/runtime/session/live_backend.h"
#include "mrf/crf_tagger.h"

namespace mrf::runtime::crf {

class Tagger {
 public:
  Tagger(std::shared_ptr<Host> host, std::shared_ptr<const Field> field, const mrf_backend_options& options);

  const Schema& schema() const { return field_->schema; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  const mrf_crf_tagging& tag(const mrf_crf_input& input, const mrf_crf_request& request);

  // Of the known labels of the input that was tagged last: log zero if training never saw one, and NaN if the backend
  // gives no log Z.
  double log_likelihood(const mrf_crf_input& input, const mrf_crf_request& request);

 private:
  const Budget& budget() const { return programs_->backend.budget(); }
  const Graph& graph() const { return structure_->graph(); }
  core::Workload workload() const;

  void warn_of_unknown_attributes();
  void fill_tables(const mrf_crf_input& input);
  std::optional<uint32_t> observe(const mrf_crf_input& input);  // Returns a node whose label is not the model's.
  void find_best(const mrf_crf_request& request, const int32_t* evidence, Context context);
  void find_probabilities(const mrf_crf_request& request, const int32_t* evidence, Context context);
  void ask(mrf_outputs outputs, const int32_t* evidence, uint64_t seed, Context context, mrf_answer& answer);

  std::shared_ptr<const Field> field_;
  std::shared_ptr<LiveBackend> backend_;
  core::StructureIndex<Topology> structures_;
  core::Slots slots_;
  core::BySlot packed_weights_;
  Misspellings misspellings_;
  size_t nodes_seen_ = 0;  // It stops counting once it has judged them.
  bool knows_an_attribute_ = false;
  core::Digest digest_;
  mrf_quality worst_ = MRF_EXACT;
  std::vector<std::string> warnings_;

  // Of the last input.
  std::shared_ptr<Programs> programs_;
  std::shared_ptr<const core::Structure> structure_;
  Encoding encoding_;
  AttributeLists lists_;
  core::PackedExample packed_;
  std::vector<double> log_tables_;
  std::vector<int32_t> evidence_;
  std::vector<int32_t> best_;
  std::vector<double> log_probabilities_;
  std::vector<double> marginals_;
  mrf_crf_tagging tagging_{};
};

}  // namespace mrf::runtime::crf

struct mrf_crf_tagger : mrf::runtime::crf::Tagger {
  using Tagger::Tagger;
};
