// Fits the conditional tables of a Bayesian network.
#pragma once

#include "core/training/feature_map.h"
#include "core/training/optimiser.h"

namespace mrf::core {

// Z is 1, so the loss's gradient is minus the expected count n of each entry. An update makes each row of a table
// proportional to n + pseudo-count. With complete rows n never changes, and one update is the answer.
//
// Otherwise updates creep along a line, so a step takes two and extrapolates (Varadhan and Roland's SQUAREM, 2008).
// With r the first move and v the change from that to the second, it tries w + 2 a r + a^2 v, where a = |r| / |v|. It
// falls back on the plain updates unless that is better.
class ExpectationMaximisation : public Optimiser {
 public:
  // The job has `children`, and the loss leaves Z out. Only its example's graph is read, and not its rows.
  ExpectationMaximisation(const plugin::Job& job, Loss& loss);

  // The weights need not give conditional tables: it goes on from their update.
  void start(std::vector<double> weights) override;
  std::optional<mrf_ending> step() override;
  std::span<const double> weights() const override { return here_.weights; }
  Evaluation evaluation() const override { return here_.evaluation; }
  void transfer(Archive& archive) override;

  // Rows of tables that have a choice to make and no data to make it by. They are uniform.
  size_t unseen_row_count() const;

 private:
  struct Point {
    std::vector<double> weights;
    std::vector<double> counts;  // Expected, and without the pseudo-count.
    Evaluation evaluation;
  };

  Point evaluate(std::vector<double> weights);
  std::vector<double> normalised(std::vector<double> values) const;
  std::vector<double> update(const Point& point) const;
  std::optional<Point> extrapolate(const Point& first, std::span<const double> second);

  Loss& loss_;
  double pseudo_count_;
  std::vector<std::vector<uint32_t>> rows_;  // The weights in each row of each table.
  Plateau plateau_;
  Point here_;
  double longest_leap_ = 4;
};

}  // namespace mrf::core
