#include "plugins/belief_propagation/join_graph.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "core/elimination/shapes.h"
#include "core/parallel.h"

namespace mrf::belief_propagation {
namespace {

// A table looks at this many clusters, so that a hub's bucket takes linear time.
constexpr size_t kMostCandidates = 32;
constexpr double kSecondsPerTask = 30e-6;

size_t on_cache_line(size_t entries) { return entries < 64 ? entries : core::round_up(entries, 8); }

}  // namespace

struct JoinGraph::Builder {
  Builder(JoinGraph& built, Scope order, double most_entries)
      : graph(built),
        limit(most_entries),
        positions(built.leaves_.variable_count),
        axes({built.leaves_.cardinalities, positions.size()}),
        shapes(built.contractions) {
    for (uint32_t position = 0; position < order.size(); ++position) positions[order[position]] = position;
  }

  // The position of the first of these to be eliminated.
  uint32_t first_position(Scope variables) const {
    uint32_t first = UINT32_MAX;
    for (const uint32_t variable : variables) first = std::min(first, positions[variable]);
    return first;
  }

  // In the order of elimination.
  std::vector<uint32_t> joined(Scope first, Scope second) const {
    std::vector<uint32_t> all(first.begin(), first.end());
    all.insert(all.end(), second.begin(), second.end());
    std::sort(all.begin(), all.end(), [&](uint32_t a, uint32_t b) { return positions[a] < positions[b]; });
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
  }

  // `runs` is how often a sweep does it, with any pass over its result counted as a half.
  uint32_t contraction(Scope left, Scope right, Scope result, Bucket& bucket, double runs) {
    const std::vector<core::Axis>& shape = axes.list({left, right, result});
    const uint32_t index = shapes.contraction_for(shapes.shape_of(shape));
    const core::ScratchSize needed = graph.contractions[index].scratch_size();
    graph.kernel_scratch.cover(needed);
    if (core::volume(shape) <= kSmallScratch) graph.small_kernel_scratch.cover({needed.shared, needed.per_worker});
    bucket.seconds += runs * graph.contractions[index].seconds();
    return index;
  }

  JoinGraph& graph;
  double limit;
  std::vector<uint32_t> positions;  // In the order, for each variable.
  core::AxisList axes;
  core::ShapeIndex shapes;
};

JoinGraph::JoinGraph(const Graph& leaves, Scope order, double limit, size_t maximised_count) : leaves_(leaves) {
  Builder builder(*this, order, limit);
  messages_start = messages_end = core::round_up(leaves.entry_total(), 8);

  std::vector<std::vector<Input>> waiting(order.size());
  for (uint32_t leaf = 0; leaf < leaves.factor_count; ++leaf) {
    if (leaves.scope(leaf).empty()) continue;
    waiting[builder.first_position(leaves.scope(leaf))].push_back(
        {leaf, false, leaves.table_starts[leaves.factor_tables[leaf]], leaves.table_size(leaves.scope(leaf))});
  }

  std::vector<uint32_t> depths(order.size());  // The longest chain of messages that leads to each bucket.
  std::vector<uint32_t> levels;
  for (uint32_t position = 0; position < order.size(); ++position) {
    if (waiting[position].empty()) continue;
    std::vector<Input> tables = std::move(waiting[position]);
    add_bucket(order[position], tables, builder);
    if (position + maximised_count < order.size()) summed_buckets = buckets.size();
    levels.push_back(depths[position]);
    for (uint32_t index = buckets.back().first_cluster; index < clusters.size(); ++index) {
      const uint32_t next = builder.positions[scope(clusters[index])[1]];
      waiting[next].push_back({index, true, clusters[index].forward, clusters[index].separator_size});
      depths[next] = std::max(depths[next], depths[position] + 1);
    }
  }
  messages_end = core::round_up(messages_end, 8);
  add_stages(levels);
}

// Takes the tables largest first, and puts each in the cluster that it makes grow least.
void JoinGraph::add_bucket(uint32_t variable, std::vector<Input>& tables, Builder& builder) {
  const auto rank = [&](const Input& input) {
    const Scope variables = scope(input);
    return std::pair(input.size, std::accumulate(variables.begin(), variables.end(), uint64_t{0}));  // Twins meet.
  };
  std::stable_sort(tables.begin(), tables.end(), [&](const Input& a, const Input& b) { return rank(a) > rank(b); });

  struct Packed {
    std::vector<uint32_t> variables;
    double size;
    std::vector<Input> members;
  };
  std::vector<Packed> packed;
  Bucket bucket{variable, leaves_.cardinalities[variable], inputs.size(), 0, static_cast<uint32_t>(clusters.size())};
  for (const Input& table : tables) {
    if (scope(table).size() == 1) {
      inputs.push_back(table);
      ++bucket.input_count;
      continue;
    }
    Packed* chosen = nullptr;
    double least_growth = HUGE_VAL;
    for (Packed& candidate : std::span(packed).last(std::min(packed.size(), kMostCandidates))) {
      double growth = 1;
      for (const uint32_t other : scope(table)) {
        if (std::find(candidate.variables.begin(), candidate.variables.end(), other) == candidate.variables.end())
          growth *= leaves_.cardinalities[other];
      }
      if (growth < least_growth && (growth == 1 || growth * candidate.size <= builder.limit))
        std::tie(chosen, least_growth) = std::pair(&candidate, growth);
    }
    if (chosen == nullptr) chosen = &packed.emplace_back();
    chosen->variables = builder.joined(chosen->variables, scope(table));
    chosen->size = static_cast<double>(leaves_.table_size(chosen->variables));
    chosen->members.push_back(table);
  }

  bucket.cluster_count = packed.size();
  bucket.spare = core::round_up(size_t{2} * bucket.cardinality, 8);  // After the variable's belief, and a message.
  bucket.largest = bucket.cardinality;
  bucket.seconds = 1e-9 * (60 + 2.0 * bucket.cardinality) * (1 + bucket.input_count + 2 * bucket.cluster_count);
  for (Packed& cluster : packed) {
    std::reverse(cluster.members.begin(), cluster.members.end());  // Small products first.
    add_cluster(cluster.variables, cluster.members, bucket, builder);
  }
  is_tree &= packed.size() <= 1;
  largest = std::max(largest, bucket.largest);
  scratch_size_ = std::max(scratch_size_, core::round_up(bucket.scratch_size(), 8));
  sweep_seconds += bucket.seconds;
  buckets.push_back(bucket);
}

void JoinGraph::add_cluster(Scope variables, std::span<const Input> members, Bucket& bucket, Builder& builder) {
  Cluster cluster{scopes_.size(), static_cast<uint32_t>(variables.size()), bucket.cluster_count, inputs.size(),
                  static_cast<uint32_t>(members.size())};
  const Scope own = variables.first(1);
  const Scope separator = variables.subspan(1);
  cluster.separator_size = leaves_.table_size(separator);
  const size_t size = on_cache_line(cluster.separator_size * bucket.cardinality);
  cluster.table = std::exchange(bucket.spare, bucket.spare + size);
  bucket.largest = std::max(bucket.largest, size);
  for (auto [message, entries] : {std::pair(&cluster.forward, cluster.separator_size),
                                  {&cluster.backward, cluster.separator_size},
                                  {&cluster.to_variable, bucket.cardinality},
                                  {&cluster.from_variable, bucket.cardinality}}) {
    if (entries >= 64) messages_end = on_cache_line(messages_end);
    *message = std::exchange(messages_end, messages_end + entries);
  }

  // A lone input is the cluster's table as it stands, with its own order of variables.
  const Scope first = scope(members.front());
  const Scope table = members.size() == 1 ? first : variables;
  std::vector<uint32_t> product(first.begin(), first.end());
  for (Input input : members) {
    if (inputs.size() > cluster.first_input) {
      std::vector<uint32_t> grown = builder.joined(product, scope(input));
      input.multiply = builder.contraction(product, scope(input), grown, bucket, 2);
      product = std::move(grown);
    }
    input.project = builder.contraction(table, table, scope(input), bucket, input.is_message ? 1.5 : 0);
    cluster.has_children |= input.is_message;
    inputs.push_back(input);
  }
  cluster.send_forward = builder.contraction(table, own, separator, bucket, 1.5);
  cluster.send_to_variable =
      builder.contraction(table, separator, own, bucket, cluster.has_children && cluster.siblings > 1 ? 2 : 1);
  cluster.gather = builder.contraction(own, separator, table, bucket, cluster.has_children ? 1 : 0);
  scopes_.insert(scopes_.end(), variables.begin(), variables.end());
  clusters.push_back(cluster);
}

void JoinGraph::add_stages(const std::vector<uint32_t>& levels) {
  const auto is_small = [&](uint32_t index) { return buckets[index].scratch_size() <= kSmallScratch; };
  const auto kind = [&](uint32_t index) { return std::pair(levels[index], is_small(index)); };
  schedule.resize(buckets.size());
  std::iota(schedule.begin(), schedule.end(), 0);
  std::stable_sort(schedule.begin(), schedule.end(), [&](uint32_t a, uint32_t b) { return kind(a) < kind(b); });
  for (size_t begin = 0, end = 0; begin < schedule.size(); begin = end) {
    double seconds = 0;
    for (; end < schedule.size() && kind(schedule[end]) == kind(schedule[begin]); ++end)
      seconds += buckets[schedule[end]].seconds;
    const auto tasks = std::min(end - begin, static_cast<size_t>(seconds / kSecondsPerTask));
    const size_t grain = is_small(schedule[begin]) && tasks > 1 ? core::divide_up(end - begin, tasks) : 0;
    if (grain == 0 && !stages.empty() && stages.back().grain == 0) {
      stages.back().end = end;
    } else {
      stages.push_back({begin, end, grain});
    }
  }
}

double JoinGraph::program_bytes() const {
  size_t bytes = buckets.capacity() * (sizeof(Bucket) + 4) + clusters.capacity() * sizeof(Cluster) +
                 inputs.capacity() * sizeof(Input) + 4 * scopes_.capacity() + stages.capacity() * sizeof(Stage);
  for (const core::Contraction& kernel : contractions) bytes += sizeof kernel + kernel.bytes();
  return static_cast<double>(bytes);
}

}  // namespace mrf::belief_propagation
