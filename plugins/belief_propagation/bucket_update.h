// The work on one bucket. messages.h has the formulas.
#pragma once

#include <algorithm>
#include <atomic>
#include <numeric>
#include <span>

#include "core/elimination/leaves.h"
#include "plugins/belief_propagation/join_graph.h"
#include "plugins/belief_propagation/message_arithmetic.h"
#include "plugins/belief_propagation/messages.h"

namespace mrf::belief_propagation {

// What all updates share.
struct Sweep {
  const JoinGraph& graph;
  Messages messages;
  Weights weights;
  double damping = 0;  // The share of the old μ in the new.
  bool first = true;
  std::atomic<bool> contradiction = false;
};

// Where the beliefs go.
struct BeliefOutputs {
  const core::Leaves& leaves;
  const mrf_query& query;
  const mrf_answer& answer;
};

template <core::Algebra kAlgebra>
class BucketUpdate {
 public:
  BucketUpdate(Sweep& sweep, uint32_t index, double* scratch, core::Workspace& workspace)
      : sweep_(sweep),
        graph_(sweep.graph),
        arena_(sweep.messages.arena),
        index_(index),
        bucket_(graph_.buckets[index]),
        clusters_(graph_.clusters_of(bucket_)),
        weight_(weight_of(bucket_.cluster_count)),
        scratch_(scratch),
        belief_(scratch, bucket_.cardinality),
        workspace_(workspace) {}

  void forward() {
    for (const Cluster& cluster : clusters_) {
      multiply_inputs(cluster);
      if (clusters_.size() > 1 && (cluster.has_children || sweep_.first)) send_to_variable(cluster);
    }
    double constant = match();
    for (const Cluster& cluster : clusters_) {
      const Values message(arena_ + cluster.forward, cluster.separator_size);
      const double peak =
          contract(cluster.send_forward, table(cluster), arena_ + cluster.from_variable, message.data());
      constant += weight_ * E::log_of(peak);
      normalise(message, peak, weight_);
    }
    sweep_.messages.constants[index_] = constant;
  }

  void backward() {
    for (const Cluster& cluster : clusters_) {
      multiply_inputs(cluster);
      send_to_variable(cluster);
    }
    match();
    for (const Input& input : graph_.inputs_of(bucket_)) {
      if (!input.is_message) continue;
      const Cluster& child = graph_.clusters[input.source];
      std::copy(belief_.begin(), belief_.end(), arena_ + child.backward);
      divide_backward(child, E::kOne);
    }
    for (const Cluster& cluster : clusters_) {
      if (cluster.has_children) send_backward(cluster);
    }
  }

  // Sends nothing. A marginal takes no work on the clusters' tables, and it returns whether anything else did.
  bool write_beliefs(const BeliefOutputs& destination) {
    const mrf_outputs outputs = destination.query.outputs & (MRF_COUNTS | MRF_JOINTS);
    const auto is_wanted = [&](const Input& input) {
      return !input.is_message && (destination.leaves.serves(input.source) & outputs) != 0;
    };
    const auto add_belief = [&](const Input& input, const double* belief, double sum) {
      destination.leaves.add_belief(input.source, belief, sum, destination.query.evidence,
                                    {outputs, destination.answer, 1});
    };
    match();
    const double sum = E::to_values(belief_);
    if ((destination.query.outputs & MRF_MARGINALS) != 0) {
      destination.leaves.add_marginal(bucket_.variable, belief_.data(), sum, {MRF_MARGINALS, destination.answer, 1});
    }
    for (const Input& input : graph_.inputs_of(bucket_)) {
      if (is_wanted(input)) add_belief(input, belief_.data(), sum);
    }

    bool worked = false;
    for (const Cluster& cluster : clusters_) {
      const auto inputs = graph_.inputs_of(cluster);
      if (std::none_of(inputs.begin(), inputs.end(), is_wanted)) continue;
      worked = true;
      multiply_inputs(cluster);
      const double* const received = gather(cluster);
      for (const Input& input : inputs) {
        if (!is_wanted(input)) continue;
        const Values belief(scratch_ + bucket_.spare + bucket_.largest, input.size);
        if (E::has_inverse(contract(input.project, table(cluster), received, belief.data()))) {
          add_belief(input, belief.data(), E::to_values(belief));
        } else {
          sweep_.contradiction = true;
        }
      }
    }
    return worked;
  }

 private:
  static constexpr bool kLogs = core::in_logs(kAlgebra);
  using E = MessageArithmetic<kLogs>;
  using Values = std::span<double>;

  double weight_of(uint32_t siblings) const {
    return kLogs && sweep_.weights == Weights::kShared && siblings > 1 ? 1.0 / siblings : 1;
  }

  double contract(uint32_t contraction, const double* left, const double* right, double* result) {
    return graph_.contractions[contraction].template run<kAlgebra>(left, right, result, workspace_);
  }

  // Makes the greatest entry one, and raises the table to a power.
  void normalise(Values values, double peak, double power = 1) {
    if (!E::has_inverse(peak)) {
      sweep_.contradiction = true;
      return std::fill(values.begin(), values.end(), E::kOne);
    }
    workspace_.for_each_range(values.size(), [=, inverse = E::inverse(peak)](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) values[i] = E::raised(E::times(values[i], inverse), power);
    });
  }

  // T/w. A lone input is that as it stands.
  const double* table(const Cluster& cluster) const {
    const bool is_lone = cluster.input_count == 1 && weight_ == 1;
    return is_lone ? arena_ + graph_.inputs[cluster.first_input].offset : scratch_ + cluster.table;
  }

  void multiply_inputs(const Cluster& cluster) {
    const auto inputs = graph_.inputs_of(cluster);
    double* const own = scratch_ + cluster.table;
    const double* product = arena_ + inputs[0].offset;
    for (size_t i = 1; i < inputs.size(); ++i) {
      double* const next = (inputs.size() - i) % 2 == 1 ? own : scratch_ + bucket_.spare;
      contract(inputs[i].multiply, product, arena_ + inputs[i].offset, next);
      product = next;
    }
    if (weight_ == 1) return;
    workspace_.for_each_range(cluster.separator_size * bucket_.cardinality,
                              [=, power = 1 / weight_](size_t begin, size_t end) {
                                for (size_t i = begin; i < end; ++i) own[i] = E::raised(product[i], power);
                              });
  }

  void send_to_variable(const Cluster& cluster) {
    const Values fresh(scratch_ + bucket_.cardinality, bucket_.cardinality);
    normalise(fresh, contract(cluster.send_to_variable, table(cluster), arena_ + cluster.backward, fresh.data()));
    double* const message = arena_ + cluster.to_variable;
    const bool in_loop = clusters_.size() > 1;
    const double old_share = in_loop ? sweep_.damping : 0;
    const double least = in_loop ? E::kFloor : E::kZero;
    for (size_t state = 0; state < fresh.size(); ++state) {
      const double damped = old_share > 0 ? old_share * message[state] + (1 - old_share) * fresh[state] : fresh[state];
      message[state] = fresh[state] == E::kZero || message[state] == E::kZero ? E::kZero : std::max(damped, least);
    }
  }

  // Forms the variable's belief and each θ. Returns the log of what it took out of them.
  double match() {
    double constant = 0;
    double peak = E::kOne;
    const auto take_out_peak = [&] {
      constant += E::log_of(peak);
      normalise(belief_, peak);
    };
    const auto multiply = [&](const double* values, double power) {
      if (!kLogs && peak < 1e-50) take_out_peak();
      peak = E::kZero;
      for (size_t state = 0; state < belief_.size(); ++state) {
        belief_[state] = E::times(belief_[state], E::raised(values[state], power));
        peak = std::max(peak, belief_[state]);
      }
    };
    std::fill(belief_.begin(), belief_.end(), E::kOne);
    for (const Input& input : graph_.inputs_of(bucket_)) multiply(arena_ + input.offset, 1);
    for (const Cluster& cluster : clusters_) multiply(arena_ + cluster.to_variable, weight_);
    take_out_peak();

    const bool sums = kAlgebra != core::Algebra::kMaxSum && clusters_.size() != 1;
    const double sum = sums ? std::transform_reduce(belief_.begin(), belief_.end(), 0.0, std::plus(), E::value_of) : 1;
    double residual = 0;
    for (const Cluster& cluster : clusters_) {
      const double* const received = arena_ + cluster.to_variable;
      double* const sent = arena_ + cluster.from_variable;
      if (sums) residual = std::max(residual, disagreement(sent, received, sum));
      for (size_t state = 0; state < belief_.size(); ++state) sent[state] = E::divided(belief_[state], received[state]);
    }
    sweep_.messages.residuals[index_] = residual / (1 - sweep_.damping);
    return constant + (sums ? (1 - weight_ * static_cast<double>(clusters_.size())) * std::log(sum) : 0);
  }

  // Between the variable's belief, which sums to `sum`, and that of a cluster which has not yet heard of it.
  double disagreement(const double* sent, const double* received, double sum) {
    const Values own(scratch_ + bucket_.cardinality, bucket_.cardinality);
    for (size_t state = 0; state < own.size(); ++state) own[state] = E::times(sent[state], received[state]);
    const double own_sum = E::to_values(own);
    if (!(own_sum > 1e-300)) return 1;
    double largest = 0;
    const double own_scale = 1 / own_sum;
    const double scale = 1 / sum;
    for (size_t state = 0; state < own.size(); ++state) {
      largest = std::max(largest, std::abs(own[state] * own_scale - E::value_of(belief_[state]) * scale));
    }
    return largest;
  }

  // θ + b, over the cluster's variables.
  const double* gather(const Cluster& cluster) {
    double* const received = scratch_ + bucket_.spare;
    contract(cluster.gather, arena_ + cluster.from_variable, arena_ + cluster.backward, received);
    return received;
  }

  void send_backward(const Cluster& cluster) {
    const double* const received = gather(cluster);
    for (const Input& input : graph_.inputs_of(cluster)) {
      if (!input.is_message) continue;
      const Cluster& child = graph_.clusters[input.source];
      divide_backward(child, contract(input.project, table(cluster), received, arena_ + child.backward));
    }
  }

  // Makes the child's b of the belief that stands in its place, whose greatest entry is `peak`.
  void divide_backward(const Cluster& child, double peak) {
    const Values message(arena_ + child.backward, child.separator_size);
    if (!E::has_inverse(peak)) return normalise(message, peak);
    const double* const sent = arena_ + child.forward;
    const double power = 1 / weight_of(child.siblings);
    workspace_.for_each_range(child.separator_size, [=, inverse = E::inverse(peak)](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        message[i] = E::divided(E::times(message[i], inverse), E::raised(sent[i], power));
    });
  }

  Sweep& sweep_;
  const JoinGraph& graph_;
  double* arena_;
  uint32_t index_;
  const Bucket& bucket_;
  std::span<const Cluster> clusters_;
  double weight_;
  double* scratch_;
  Values belief_;
  core::Workspace& workspace_;
};

}  // namespace mrf::belief_propagation
