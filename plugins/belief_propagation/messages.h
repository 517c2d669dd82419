// What is passed over a join graph.
//
// A bucket's variable v has the tables φ(v) and some clusters. Cluster k has the product T(v, r) of its inputs, where r
// is its other variables, and a weight w. In logs, with Σ' for the algebra's sum or maximum:
//
//   to the variable     μ(v) = Σ'_r T/w + b
//   the belief          p(v) = φ + Σ_k w μ
//   from the variable   θ(v) = p - μ
//   forward             m(r) = w Σ'_v T/w + θ
//   backward            b    = (the belief T/w + θ + b of the cluster that took m, summed down to r) - m/w
//
// With every weight 1 this is belief propagation, and the constants that a forward sweep takes out of the messages add
// up to Bethe's estimate of log Z. With a bucket's weights summing to 1 the θs only move φ among its clusters, so by
// Hölder's inequality the same sum is an upper bound, whatever the μs are; matching the clusters' beliefs tightens it
// (Liu and Ihler's weighted mini-buckets). On a tree the two are one, and exact after a sweep each way.
#pragma once

#include <cstdint>
#include <span>

namespace mrf::belief_propagation {

// The memory of one state.
struct Messages {
  double* arena;
  std::span<double> constants;  // For each bucket: the log of what the last forward sweep took out.
  std::span<double> residuals;  // And how far its clusters last disagreed about its variable.
};

enum class Weights : uint8_t { kOne, kShared };

}  // namespace mrf::belief_propagation
