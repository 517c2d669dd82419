// The mini-bucket heuristic. It guides the assignment of the variables, in the reverse of their order, by the messages
// of a weighted forward sweep in logs.
//
// That sweep bounds the measure. Fixing a bucket's variable trades what the bucket passed on for what it really holds,
// which changes the bound by the state's gain. The gains along a full assignment add up to its log measure less the
// bound.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/graph/strides.h"
#include "plugins/belief_propagation/join_graph.h"
#include "plugins/belief_propagation/messages.h"

namespace mrf::belief_propagation {

class MiniBucketHeuristic {
 public:
  MiniBucketHeuristic(const JoinGraph& graph, Messages messages) : graph_(graph), messages_(messages) {}

  // Writes the gain of each state of a bucket's variable, given the later ones. On the way it calls visit(cluster,
  // logs) with each cluster's table at those states, in `scratch`.
  template <class Visitor>
  void gains(uint32_t index, const int32_t* assignment, double* gains, double* scratch, const Visitor& visit) const {
    const Bucket& bucket = graph_.buckets[index];
    const std::span<double> logs(scratch, bucket.cardinality);
    std::fill_n(gains, bucket.cardinality, -messages_.constants[index]);
    for (const Input& input : graph_.inputs_of(bucket)) add(input, bucket, assignment, gains);
    for (const Cluster& cluster : graph_.clusters_of(bucket)) {
      std::fill(logs.begin(), logs.end(), 0);
      for (const Input& input : graph_.inputs_of(cluster)) add(input, bucket, assignment, scratch);
      const double sent =
          messages_.arena[cluster.forward + graph_.leaves().entry(graph_.scope(cluster).subspan(1), assignment)];
      for (size_t state = 0; state < logs.size(); ++state)
        gains[state] += sent == core::kLogZero ? sent : logs[state] - sent;
      visit(cluster, logs);
    }
  }

  // For marginal MAP: gives each maximised variable its best state or, with `keeps`, leaves it. Returns the gains' sum.
  double descend(int32_t* assignment, bool keeps = false) const {
    double sum = 0;
    std::vector<double> room;
    for (size_t index = graph_.buckets.size(); index-- > graph_.summed_buckets;) {
      const Bucket& bucket = graph_.buckets[index];
      room.resize(2 * size_t{bucket.cardinality});
      const std::span found(room.data(), bucket.cardinality);
      gains(index, assignment, found.data(), &room[found.size()], [](const Cluster&, std::span<double>) {});
      if (!keeps) assignment[bucket.variable] = static_cast<int32_t>(std::ranges::max_element(found) - found.begin());
      sum += found[assignment[bucket.variable]];
    }
    return sum;
  }

  // About how long all the buckets take.
  static double seconds(const JoinGraph& graph) {
    double steps = 10.0 * graph.buckets.size();
    for (const Input& input : graph.inputs) steps += 6 + graph.scope(input).size() + (input.size > 1 << 16 ? 40 : 0);
    return 2e-9 * steps;
  }

 private:
  void add(const Input& input, const Bucket& bucket, const int32_t* assignment, double* logs) const {
    const auto [entry, stride] = core::line_through(graph_.leaves(), graph_.scope(input), bucket.variable,
                                                    [=](uint32_t other) { return assignment[other]; });
    const double* table = messages_.arena + input.offset + entry;
    for (size_t state = 0; state < bucket.cardinality; ++state) logs[state] += table[state * stride];
  }

  const JoinGraph& graph_;
  Messages messages_;
};

}  // namespace mrf::belief_propagation
