// An input's way through a field: look its attributes up, fill its tables, and ask a backend.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/training/packed_map.h"
#include "host/crf/field.h"
#include "host/crf/form_programs.h"
#include "mrf/crf_tagger.h"

namespace mrf::runtime::crf {

class Tagger {
 public:
  Tagger(std::shared_ptr<const Host> host, std::shared_ptr<const Field> field, const mrf_backend_options& options);

  const Schema& schema() const { return field_->schema; }
  const std::vector<std::string>& warnings() const { return notes_.warnings; }

  const mrf_crf_tagging& tag(const mrf_crf_input& input, const mrf_crf_request& request);

  // Of the known labels of the input that was tagged last: log zero if training never saw one, and NaN if the backend
  // gives no log Z.
  double log_likelihood(const mrf_crf_input& input, const mrf_crf_request& request);

 private:
  void fill_tables(const mrf_crf_input& input);
  std::optional<uint32_t> observe(const mrf_crf_input& input);  // Returns a node whose label is not the model's.
  void find_best(const mrf_crf_request& request, const int32_t* evidence, Context context);
  void find_probabilities(const mrf_crf_request& request, const int32_t* evidence, Context context);
  void ask(mrf_outputs outputs, const int32_t* evidence, uint64_t seed, Context context, mrf_answer& answer);

  std::shared_ptr<const Host> host_;
  std::shared_ptr<const Field> field_;
  FormPrograms programs_;
  core::Slots slots_;
  core::BySlot packed_weights_;
  Notes notes_;
  std::set<std::string> heard_;  // The backends that have given their reasons.

  // Of the last input.
  Encoding encoding_;
  AttributeLists lists_;
  core::PackedExample packed_;
  const Graph* graph_ = nullptr;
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
