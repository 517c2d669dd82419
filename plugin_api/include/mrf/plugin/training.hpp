// Makes the training interface from one class.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>

#include "mrf/plugin/context.hpp"
#include "mrf/plugin/graph.hpp"
#include "mrf/plugin/training.h"

namespace mrf::plugin {

// A view of an mrf_features.
struct Features : mrf_features {
  explicit Features(const mrf_features* features) : mrf_features(read_sized(features)) {}

  size_t term_total() const { return term_starts[attribute_count]; }
  size_t weight(size_t term) const { return weights != nullptr ? weights[term] : term; }
  double coefficient(size_t term) const { return coefficients != nullptr ? coefficients[term] : 1; }
};

// A view of an mrf_example.
struct Example : mrf_example {
  explicit Example(const mrf_example* example) : mrf_example(read_sized(example)) {}

  double value(size_t position) const { return values != nullptr ? values[position] : 1; }
  std::span<const int32_t> row(size_t index) const {
    return {rows + index * graph->variable_count, graph->variable_count};
  }
  double row_weight(size_t index) const { return row_weights != nullptr ? row_weights[index] : 1; }
};

using Examples = std::span<const mrf_example* const>;

// A view of an mrf_job.
struct Job : mrf_job {
  explicit Job(const mrf_job* job) : mrf_job(read_sized(job)) {}

  Examples training_examples() const { return {examples, example_count}; }
  Examples held_out_examples() const { return {held_out, held_out_count}; }
};

// Each member reports failure by throwing, best an mrf::Error.
template <class T>
concept Trainer = requires(const Job job, Context context, mrf_outcome outcome) {
  { T::estimate(job, context) } -> std::same_as<mrf_training_estimate>;
  T::train(job, context, outcome);
};

template <Trainer T>
class Training {
  static mrf_status estimate(const mrf_training* /*self*/, const mrf_context* context, const mrf_job* job,
                             mrf_training_estimate* cost) {
    return Context(context).guard([&] { write_sized(T::estimate(Job(job), Context(context)), cost); });
  }

  static mrf_status train(const mrf_training* /*self*/, const mrf_context* context, const mrf_job* job,
                          mrf_outcome* outcome) {
    return Context(context).guard([&] {
      mrf_outcome ours = read_sized(outcome);
      T::train(Job(job), Context(context), ours);
      write_sized(ours, outcome);
    });
  }

 public:
  static constexpr mrf_training interface() { return {sizeof(mrf_training), estimate, train}; }
};

}  // namespace mrf::plugin
