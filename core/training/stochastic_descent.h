// Descent on noisy gradients, with no use of the loss's value.
#pragma once

#include "core/training/optimiser.h"

namespace mrf::core {

// Each weight moves by a running mean of its slope over a running root mean square (Adam; Kingma and Ba, 2015), times a
// rate, and is then shrunk by the L1 penalty. So the rate is in units of weight, whatever the size of the data.
//
// Steps come in rounds. While there is still a way to go, the last round's move points downhill by this round's mean
// gradient, whose noise is its own. When it does not, the weights only wander, and the rate is halved (after Pflug,
// 1983). Rounds then last twice as long, since the weights take twice as long to settle. After a few halvings the
// descent ends, at the mean of the last round's weights. Until then, what it gives is a running mean of them.
class StochasticDescent : public Optimiser {
 public:
  // `total_weight` is that of the rows: a slope over it is a gap between moments.
  StochasticDescent(Context context, Loss& loss, size_t weight_count, Penalty penalty, double total_weight);

  // About as many as it takes.
  static constexpr double kTypicalSteps = 4000;

  void start(std::vector<double> weights) override;
  std::optional<mrf_ending> step() override;
  std::span<const double> weights() const override { return means_; }
  Evaluation evaluation() const override { return evaluation_; }
  void transfer(Archive& archive) override;

 private:
  std::array<std::vector<double>*, 8> stored();
  uint64_t round_length() const;
  double rate() const;
  void move_weights();
  std::optional<mrf_ending> end_round();

  Context context_;
  Loss& loss_;
  Penalty penalty_;
  double total_weight_;

  // By weight.
  std::vector<double> weights_;
  std::vector<double> means_;
  std::vector<double> gradient_;
  std::vector<double> mean_slopes_;
  std::vector<double> mean_squares_;
  std::vector<double> round_slopes_;   // Summed, and of the loss alone.
  std::vector<double> round_weights_;  // Summed.
  std::vector<double> round_start_;
  std::vector<double> last_move_;

  Evaluation evaluation_;
  uint64_t steps_ = 0;
  uint64_t steps_in_round_ = 0;
  int32_t halvings_ = 0;
};

}  // namespace mrf::core
