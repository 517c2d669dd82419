// Half the negative pseudo-log-likelihood, for each row, of a pairwise network whose edges are added as they are
// needed.
#pragma once

#include "core/graph/network.h"
#include "core/parallel.h"
#include "core/selection/neighbourhood.h"
#include "core/training/objective.h"

namespace mrf::core {

// It is halved because the conditionals count each edge twice. So its differences are like those of a log-likelihood.
//
// The weights are one for each state, and then a group for each edge. With f the states' frequencies,
//
//   log-table(s) = log f(s) + w(s) / sqrt f(s),      log-table(s, t) = w(s, t) / sqrt(f(s) f(t)).
//
// The gradient keeps each table centred under f. So zero is the independent model, where the Hessian is about the
// identity, and a group's norm does not depend on the order of the states. A gap acts on its neighbours as the mean of
// its states does. A slight ridge on the log-tables keeps what was never seen in bounds.
class SparsePseudoLikelihood : public Loss {
 public:
  struct Group {
    Edge edge;
    size_t begin;  // Among the weights.
    size_t end;
    std::array<size_t, 2> lines;  // Where each end has the other's, in its neighbourhood.
  };

  struct PairSlope {
    Edge edge;
    double slope;  // The norm of its gradient, over the root of its degrees of freedom.
  };

  // It fits the first sample.
  SparsePseudoLikelihood(Context context, const Columns& columns, Neighbourhood::Samples samples);

  double row_weight() const { return row_weight_; }
  size_t weight_count() const { return groups_.empty() ? columns_.state_total() : groups_.back().end; }
  std::span<const Group> groups() const { return groups_; }
  double freedom(Edge edge) const {
    return static_cast<double>((columns_.states(edge.first) - 1) * (columns_.states(edge.second) - 1));
  }

  void add(std::span<const Edge> edges);

  double evaluate(std::span<const double> weights, std::span<double> gradient) override;

  // Summed over the rows of a sample, and without the ridge.
  double total(size_t sample, std::span<const double> weights);

  // For each group, how far that sum for the first sample would rise if the group alone were set to zero.
  std::vector<double> costs_of_dropping(std::span<const double> weights);

  // Of the pairs that have no group yet, those with a slope above `least`, the steepest first. It is one pass over the
  // rows.
  std::vector<PairSlope> steepest_pairs(std::span<const double> weights, double least);

 private:
  struct Node {
    Neighbourhood regression;
    std::vector<double> lines = {};
    std::vector<double> slopes = {};
    double loss = 0;
  };

  void fill_lines(std::span<const double> weights);
  double evaluate_nodes(size_t sample, bool wants_slopes);

  // From the slopes of the lines at each end, where slope_at(end, state) is those for a state of the other end.
  template <class SlopeAt>
  void edge_gradient(Edge edge, const SlopeAt& slope_at, std::span<double> gradient) const;

  Context context_;
  const Columns& columns_;
  Neighbourhood::Samples samples_;
  double row_weight_;
  std::vector<Node> nodes_;
  std::vector<Group> groups_;
  std::vector<Neighbourhood::Scratch> scratch_;  // By worker.
};

}  // namespace mrf::core
