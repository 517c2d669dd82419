// The plugin's options.
#pragma once

#include <array>
#include <optional>

#include "mrf/plugin/inference.h"
#include "mrf/plugin/options.hpp"

namespace mrf::belief_propagation {

inline constexpr std::array kDeclaredOptions = {
    plugin::integer_option(
        "cluster_size", nullptr, 1, 0x1p28,
        "The most entries in a cluster; 1 is loopy belief propagation. By default, the most that the budget allows"),
    plugin::real_option(
        "damping", nullptr, 0, 0.99,
        "The share of an old message in the new one. By default, none until the messages stop settling"),
    plugin::real_option(
        "tolerance", nullptr, 0, 1,
        "How far the clusters may disagree about a probability. By default 1e-6 for counts, and otherwise 1e-4"),
    plugin::integer_option("max_sweeps", nullptr, 1, 1e9,
                           "The most sweeps. By default, what the time allows, from 100 to 1000"),
    plugin::flag_option("bounds", nullptr,
                        "Bound log Z, and sample it. By default, when log Z is asked for without counts and a run "
                        "has a second or more"),
    plugin::integer_option("importance_samples", nullptr, 0, 1e12,
                           "Importance samples of log Z. By default, what the time allows, up to 100000"),
    plugin::flag_option("pairwise", nullptr,
                        "Pass messages along single edges, in the least time and memory. By default, for the marginals "
                        "of a large pairwise model"),
};

// Each as the user gave it, if they did.
struct Options {
  explicit Options(const mrf_value* values) {
    for (auto* option : {&cluster_size, &damping, &tolerance, &max_sweeps, &bounds, &importance_samples, &pairwise}) {
      if (values->text != nullptr) *option = values->number;
      ++values;
    }
  }

  std::optional<double> cluster_size, damping, tolerance, max_sweeps, bounds, importance_samples, pairwise;
};

struct Settings {
  Settings(const Options& options, const mrf_problem& problem)
      : damping(options.damping),
        tolerance(options.tolerance.value_or((problem.outputs & MRF_COUNTS) != 0 ? 1e-6 : 1e-4)),
        max_sweeps(options.max_sweeps),
        bounds(options.bounds ? *options.bounds != 0
                              : (problem.outputs & (MRF_LOG_Z | MRF_COUNTS)) == MRF_LOG_Z &&
                                    problem.time_limit >= problem.run_count),
        importance_samples(options.importance_samples) {}

  std::optional<double> damping;  // Without it, damping grows whenever the messages stop settling.
  double tolerance;
  std::optional<double> max_sweeps;
  bool bounds;
  std::optional<double> importance_samples;
};

}  // namespace mrf::belief_propagation
