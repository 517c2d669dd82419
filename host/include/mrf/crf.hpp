// Conditional random fields. crf.h has the details of each call and field, and crf_tagger.hpp applies a model.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mrf/crf.h"
#include "mrf/crf_input.hpp"
#include "mrf/training.hpp"

namespace mrf {

class CrfData {
 public:
  explicit CrfData(mrf_crf_shape shape = MRF_CRF_SEQUENCE, const Names& targets = {}) {
    std::vector<const char*> names;
    for (const std::string& target : targets) names.push_back(target.c_str());
    data_.reset(made<mrf_crf_data*>(mrf_crf_data_new, shape, names.data(), static_cast<uint32_t>(names.size())));
  }

  static CrfData adopt(mrf_crf_data* data) { return CrfData(data); }
  mrf_crf_data* release() { return data_.release(); }
  const mrf_crf_data* get() const { return data_.get(); }

  void add(const mrf_crf_input& input) { check(mrf_crf_data_add(data_.get(), &input)); }
  void set_reading(const std::string& reading) { check(mrf_crf_data_set_reading(data_.get(), reading.c_str())); }

 private:
  explicit CrfData(mrf_crf_data* data) : data_(data) {}

  Handle<mrf_crf_data, mrf_crf_data_free> data_;
};

// A value: copies are cheap.
class Crf {
 public:
  static Crf adopt(mrf_crf* model) { return Crf(model); }
  const mrf_crf* get() const { return model_.get(); }

  static Crf read(const std::filesystem::path& path) { return adopt(made<mrf_crf*>(mrf_crf_read, path.c_str())); }
  void write(const std::filesystem::path& path) const { check(mrf_crf_write(get(), path.c_str())); }

  static Crf from_bytes(std::string_view bytes) {
    return adopt(made<mrf_crf*>(mrf_crf_from_bytes, bytes.data(), bytes.size()));
  }
  std::string to_bytes() const { return bytes_from(mrf_crf_to_bytes, get()); }

  mrf_crf_shape shape() const { return mrf_crf_get_shape(get()); }
  std::string_view reading() const { return mrf_crf_reading(get()); }

  Names targets() const {
    Names names;
    while (const char* name = mrf_crf_target(get(), names.size())) names.emplace_back(name);
    return names;
  }
  Names labels(uint32_t target = 0) const {
    Names names;
    while (const char* name = mrf_crf_label(get(), target, names.size())) names.emplace_back(name);
    return names;
  }

  // The target whose labels a node takes.
  uint32_t target_of(uint32_t node) const { return shape() == MRF_CRF_TABLE ? node : 0; }

  uint64_t weight_count() const { return mrf_crf_weight_count(get()); }
  mrf_crf_weight weight(uint64_t index) const { return made<mrf_crf_weight>(mrf_crf_get_weight, get(), index); }

  Model network(const mrf_crf_input& input) const {
    return Model::adopt(made<mrf_model*>(mrf_crf_network, get(), &input));
  }

 private:
  explicit Crf(mrf_crf* model) : model_(model, mrf_crf_free) {}

  std::shared_ptr<const mrf_crf> model_;
};

struct CrfOptions {
  TrainingOptions training = {};
  bool all_pairs = false;
  uint64_t min_count = 0;
  std::string structure = "pairs";
  const CrfData* held_out = nullptr;
  std::optional<Crf> warm_start = std::nullopt;
  double min_frequency = 0;
  bool seen_transitions_only = false;
};

struct TrainedCrf {
  Crf model;
  TrainingReport report;
};

inline namespace detail {

// It points into both.
inline mrf_crf_options c_crf_options(const CrfOptions& options, const CTrainingOptions& training) {
  auto given = sized<mrf_crf_options>();
  given.training = training.get();
  given.all_pairs = options.all_pairs ? 1 : 0;
  given.min_count = options.min_count;
  given.structure = options.structure.c_str();
  given.held_out = options.held_out != nullptr ? options.held_out->get() : nullptr;
  given.warm_start = options.warm_start ? options.warm_start->get() : nullptr;
  given.min_frequency = options.min_frequency;
  given.seen_transitions_only = options.seen_transitions_only ? 1 : 0;
  return given;
}

}  // namespace detail

inline TrainedCrf train_crf(const Host& host, const CrfData& data, const CrfOptions& options = {}) {
  const CTrainingOptions training(options.training, kDefaultCrfL2);
  const mrf_crf_options given = c_crf_options(options, training);
  mrf_crf* model = nullptr;
  auto* report = made<mrf_training_report*>(mrf_crf_train, host.get(), data.get(), &given, &model);
  return {Crf::adopt(model), TrainingReport(report)};
}

}  // namespace mrf
