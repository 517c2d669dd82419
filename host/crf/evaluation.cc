// Scores a tagger's labellings against the inputs' own labels.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/log_space.h"
#include "host/crf/chunks.h"
#include "host/crf/tagger.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime::crf {
namespace {

double ratio(uint64_t part, uint64_t whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

mrf_crf_tally with_rates(mrf_crf_tally tally, const char* target, const char* name) {
  tally.target = target;
  tally.name = name;
  tally.precision = ratio(tally.correct, tally.predicted);
  tally.recall = ratio(tally.correct, tally.expected);
  tally.f1 = ratio(2 * tally.correct, tally.predicted + tally.expected);
  return tally;
}

}  // namespace

class Evaluation {
 public:
  void add(Tagger& tagger, const mrf_crf_input& input, const mrf_crf_request& given) {
    const mrf_crf_request request = {.size = sizeof(mrf_crf_request), .seed = given.seed, .monitor = given.monitor};
    const mrf_crf_tagging& tagging = tagger.tag(input, request);
    const double log_likelihood = tagger.log_likelihood(input, request);

    std::vector<std::string_view> expected;
    std::vector<std::string_view> predicted;
    for (uint32_t node = 0; node < input.node_count; ++node) {
      if (label_of(input, node) == nullptr) continue;
      const Target& target = tagger.schema().targets[tagger.schema().target_of(node)];
      count_label(target.name, expected.emplace_back(label_of(input, node)),
                  predicted.emplace_back(target.labels[tagging.best[node]]));
    }
    if (expected.empty()) return;
    ++scores_.input_count;
    if (expected == predicted) ++exact_matches_;
    if (log_likelihood == core::kLogZero) {
      ++scores_.impossible_count;
    } else {
      scores_.log_likelihood += log_likelihood;
    }
    scores_.quality = std::max(scores_.quality, tagging.quality);
    backends_.emplace(tagging.backend);
    if (tagger.schema().shape == MRF_CRF_SEQUENCE && expected.size() == input.node_count) {
      count_chunks(find_chunks(expected), find_chunks(predicted));
    }
  }

  const mrf_crf_scores& scores() {
    label_rows_.clear();
    std::vector<std::string_view> all_labels;
    uint64_t correct = 0;
    for (const auto& [names, tally] : labels_) {
      label_rows_.push_back(with_rates(tally, names.first.c_str(), names.second.c_str()));
      all_labels.emplace_back(names.second);
      correct += tally.correct;
    }
    scores_.accuracy = ratio(correct, scores_.node_count);
    scores_.exact_match = ratio(exact_matches_, scores_.input_count);
    scores_.labels = label_rows_.data();
    scores_.label_count = label_rows_.size();
    backend_names_ = fmt::format("{}", fmt::join(backends_, ", "));
    scores_.backend = backend_names_.c_str();
    sum_chunks(mark_chunks(all_labels));
    return scores_;
  }

 private:
  void count_label(std::string_view target, std::string_view expected, std::string_view predicted) {
    ++scores_.node_count;
    ++labels_[{std::string(target), std::string(expected)}].expected;
    mrf_crf_tally& tally = labels_[{std::string(target), std::string(predicted)}];
    ++tally.predicted;
    if (expected == predicted) ++tally.correct;
  }

  void count_chunks(const std::vector<Chunk>& expected, const std::vector<Chunk>& predicted) {
    for (const Chunk& chunk : expected) ++chunk_types_[std::string(chunk.type)].expected;
    for (const Chunk& chunk : predicted) {
      mrf_crf_tally& tally = chunk_types_[std::string(chunk.type)];
      ++tally.predicted;
      if (std::binary_search(expected.begin(), expected.end(), chunk)) ++tally.correct;
    }
  }

  void sum_chunks(bool has_chunks) {
    chunk_rows_.clear();
    mrf_crf_tally all{};
    for (const auto& [type, tally] : chunk_types_) {
      if (!has_chunks) break;
      chunk_rows_.push_back(with_rates(tally, "", type.c_str()));
      all.expected += tally.expected;
      all.predicted += tally.predicted;
      all.correct += tally.correct;
    }
    scores_.chunks = with_rates(all, "", "");
    scores_.chunk_types = chunk_rows_.data();
    scores_.chunk_type_count = chunk_rows_.size();
  }

  std::map<std::pair<std::string, std::string>, mrf_crf_tally> labels_;  // By target and label.
  std::map<std::string, mrf_crf_tally> chunk_types_;
  std::set<std::string> backends_;
  uint64_t exact_matches_ = 0;

  mrf_crf_scores scores_ = sized<mrf_crf_scores>();
  std::vector<mrf_crf_tally> label_rows_;
  std::vector<mrf_crf_tally> chunk_rows_;
  std::string backend_names_;
};

}  // namespace mrf::runtime::crf

struct mrf_crf_evaluation : mrf::runtime::crf::Evaluation {};

namespace mrf::runtime::crf {

MRF_API mrf_status mrf_crf_evaluation_new(mrf_crf_evaluation** evaluation) {
  return guard([&] {
    mrf_crf_evaluation*& added = required(evaluation, "evaluation");
    added = new mrf_crf_evaluation();
  });
}

MRF_API void mrf_crf_evaluation_free(mrf_crf_evaluation* evaluation) { delete evaluation; }

MRF_API mrf_status mrf_crf_evaluate(mrf_crf_evaluation* evaluation, mrf_crf_tagger* tagger, const mrf_crf_input* input,
                                    const mrf_crf_request* request) {
  return guard([&] {
    required(evaluation, "evaluation")
        .add(required(tagger, "tagger"), c_options(input, "mrf_crf_input"), c_options(request, "mrf_crf_request"));
  });
}

MRF_API mrf_status mrf_crf_evaluation_scores(mrf_crf_evaluation* evaluation, const mrf_crf_scores** scores) {
  return guard([&] { required(scores, "scores") = &required(evaluation, "evaluation").scores(); });
}

}  // namespace mrf::runtime::crf
