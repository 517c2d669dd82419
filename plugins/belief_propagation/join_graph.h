// Clusters of bounded size, and the paths of the messages between them: elimination with mini-buckets.
//
// Each variable has a bucket, which holds the tables that it is the first of the order to be in. Tables over the
// variable alone stay with the bucket. The others are packed into clusters of limited size, and each cluster sends what
// is left, once the variable is eliminated, on to a later bucket. With one cluster to a bucket this is a clique tree.
// With several, they talk to each other through the variable alone, and the graph has loops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/elimination/contraction.h"
#include "mrf/plugin/graph.hpp"

namespace mrf::belief_propagation {

// Offsets are in one arena, which starts with the leaves' tables.
struct Input {
  uint32_t source;  // A leaf, or the cluster whose message it is.
  bool is_message;
  size_t offset;
  size_t size;
  uint32_t multiply = 0;  // Contractions: the product so far times this, unless it is the first;
  uint32_t project = 0;   // and the cluster's belief summed down to this one's scope.
};

struct Cluster {
  size_t scope_start;  // Its variables are in the order of elimination, so the bucket's own is the slowest.
  uint32_t arity;
  uint32_t siblings;  // The clusters of its bucket, itself included.
  size_t first_input;
  uint32_t input_count;
  bool has_children = false;
  size_t separator_size = 0;  // The entries of a table over all its variables but the bucket's.
  size_t table = 0;           // The product of its inputs, in the bucket's scratch.

  // Its four messages.
  size_t forward = 0;      // To a later bucket,
  size_t backward = 0;     // and from there.
  size_t to_variable = 0;  // To its own bucket,
  size_t from_variable = 0;

  // Contractions.
  uint32_t send_forward = 0;
  uint32_t send_to_variable = 0;
  uint32_t gather = 0;  // The product of the two messages that it receives.
};

struct Bucket {
  uint32_t variable;
  uint32_t cardinality;
  size_t first_input;  // Of those over the variable alone.
  uint32_t input_count;
  uint32_t first_cluster;
  uint32_t cluster_count = 0;
  size_t spare = 0;  // Where its scratch has room for two tables of its largest cluster, `largest` apart.
  size_t largest = 0;
  double seconds = 0;  // For an update each way.

  size_t scratch_size() const { return spare + 2 * largest; }
};

// Buckets that need nothing from each other.
struct Stage {
  size_t begin;  // In the schedule.
  size_t end;
  size_t grain;  // The buckets that a thread takes at once, or 0 where they are too large or too few to share out.
};

class JoinGraph {
 public:
  // No cluster has more entries than `limit`, unless one of its inputs has. `leaves` must outlive it. For
  // marginal MAP, the order ends with the `maximised_count` variables that are maximised.
  JoinGraph(const Graph& leaves, Scope order, double limit, size_t maximised_count = 0);

  const Graph& leaves() const { return leaves_; }
  Scope scope(const Cluster& cluster) const { return {&scopes_[cluster.scope_start], cluster.arity}; }
  Scope scope(const Input& input) const {
    return input.is_message ? scope(clusters[input.source]).subspan(1) : leaves_.scope(input.source);
  }

  template <class Holder>
  std::span<const Input> inputs_of(const Holder& holder) const {
    return {inputs.data() + holder.first_input, holder.input_count};
  }
  std::span<const Cluster> clusters_of(const Bucket& bucket) const {
    return {clusters.data() + bucket.first_cluster, bucket.cluster_count};
  }

  // In entries. A worker that shares out a stage has its own small scratch, and the first worker's serves for the rest.
  size_t scratch_start(uint32_t worker) const {
    return messages_end + (worker == 0 ? 0 : scratch_size_ + (worker - 1) * kSmallScratch);
  }
  size_t kernel_start(uint32_t threads) const { return scratch_start(threads); }
  size_t arena_size(uint32_t threads) const {
    return kernel_start(threads) + std::max(kernel_scratch.total(threads), threads * small_kernel_scratch.total(1));
  }
  double program_bytes() const;

  std::vector<Bucket> buckets;  // In the order of elimination.
  std::vector<Cluster> clusters;
  std::vector<Input> inputs;
  std::vector<uint32_t> schedule;  // The buckets, stage by stage.
  std::vector<Stage> stages;
  std::vector<core::Contraction> contractions;
  core::ScratchSize kernel_scratch;
  core::ScratchSize small_kernel_scratch;  // For one worker alone.

  size_t summed_buckets = 0;  // Those before the ones that marginal MAP maximises.
  bool is_tree = true;
  size_t largest = 1;
  double sweep_seconds = 0;
  size_t messages_start = 0;
  size_t messages_end = 0;

 private:
  static constexpr size_t kSmallScratch = 1 << 14;

  // What only the constructor needs.
  struct Builder;

  void add_bucket(uint32_t variable, std::vector<Input>& tables, Builder& builder);
  void add_cluster(Scope variables, std::span<const Input> members, Bucket& bucket, Builder& builder);
  void add_stages(const std::vector<uint32_t>& levels);

  Graph leaves_;
  std::vector<uint32_t> scopes_;
  size_t scratch_size_ = kSmallScratch;
};

}  // namespace mrf::belief_propagation
