#include "core/statistics/standard_errors.h"

#include <Eigen/Cholesky>

#include "core/statistics/information.h"

namespace mrf::core {
namespace {

constexpr double kLeastRidge = 1e-10;     // Of the largest curvature.
constexpr double kMostNullShare = 0.02;   // Of a variance.
constexpr double kNegligibleStep = 0.03;  // In log-values, as is the next.
constexpr double kLongestStep = 3;
constexpr double kSlightPenalty = 0.01;
constexpr double kMostChange = 1.8;  // Of a variance. On the way to infinity it grows by a factor of e.

// What one unit of each weight does to a log-value, at most.
Eigen::VectorXd units_of_weights(const plugin::Job& job) {
  Eigen::VectorXd units = Eigen::VectorXd::Zero(job.features->weight_count);
  for_each_term(Features(job.features), Example(job.examples[0]),
                [&](size_t /*entry*/, size_t weight, double multiple) {
                  units.data()[weight] = std::max(units.data()[weight], std::abs(multiple));
                });
  return (units.array() > 0).select(units, 1.0);
}

// With M = 1 / (H + r) for a small ridge r, the inverse of H is M + r M^2 + ... The second term is negligible for a
// weight that is identified, and as large as the first for one that is not.
class Covariance {
 public:
  Covariance(Context context, Information information, const Eigen::VectorXd& units)
      : context_(context), information_(std::move(information)), units_(units) {
    Eigen::MatrixXd& hessian = information_.hessian;
    const double largest = (hessian.diagonal().array() / units.array().square()).abs().maxCoeff();
    ridge_ = std::max(kLeastRidge * largest, 1e-100) * units.array().square();
    // With gaps H need not be positive. A ridge that only just makes it so would leave it nearly singular.
    const Eigen::VectorXd diagonal = hessian.diagonal();
    const auto factorises = [&] {
      context.throw_if_stopped();
      if (!hessian.allFinite()) throw Error(MRF_TOO_LARGE, "the information overflows");
      hessian.diagonal() = diagonal + ridge_;
      return factor_.compute(hessian).info() == Eigen::Success;
    };
    if (factorises()) return;
    do ridge_ *= 10;
    while (!factorises());
    ridge_ *= 2;
    factorises();
  }

  Eigen::VectorXd newton_step() const { return -factor_.solve(information_.gradient); }

  struct Variance {
    double value;
    double by_curvature;  // Without the sandwich.
    double null_share;
  };

  std::vector<Variance> variances(size_t count) const {
    std::vector<Variance> found(count);
    parallel_ranges(context_, count, 128, [&](size_t begin, size_t end, uint32_t /*worker*/) {
      context_.throw_if_stopped();
      const auto first = static_cast<ptrdiff_t>(begin);
      const auto width = static_cast<ptrdiff_t>(end - begin);
      const Eigen::MatrixXd rough =
          factor_.solve(Eigen::MatrixXd::Identity(units_.size(), units_.size()).middleCols(first, width));
      const Eigen::MatrixXd columns = rough + factor_.solve(ridge_.asDiagonal() * rough);
      const Eigen::MatrixXd& scores = information_.score_covariance;
      const Eigen::MatrixXd filled =
          scores.size() > 0 ? scores.selfadjointView<Eigen::Lower>() * columns : Eigen::MatrixXd();
      for (ptrdiff_t i = 0; i < width; ++i) {
        const double plain = columns(first + i, i);
        found[begin + i] = {scores.size() > 0 ? columns.col(i).dot(filled.col(i)) : plain, plain,
                            1 - rough(first + i, i) / plain};
      }
    });
    return found;
  }

 private:
  Context context_;
  Information information_;
  const Eigen::VectorXd& units_;
  Eigen::VectorXd ridge_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

}  // namespace

StandardErrors standard_errors(Context context, const plugin::Job& job, std::span<const double> weights, size_t count,
                               bool pseudo, Loss* whole) {
  const Eigen::VectorXd units = units_of_weights(job);
  const auto covariance_at = [&](std::span<const double> place) {
    if (whole != nullptr)
      return Covariance(context, information_by_differences(context, *whole, place, 3e-5 * units.cwiseInverse()),
                        units);
    return Covariance(context, (pseudo ? pseudo_likelihood_information : likelihood_information)(context, job, place),
                      units);
  };
  const Example example(job.examples[0]);
  const bool is_convex = pseudo || is_complete({example.rows, example.row_count * example.graph->variable_count});
  const int most_steps = job.l1 > 0 || job.l2 > kSlightPenalty ? 4 : 1;

  std::vector<double> moved(weights.begin(), weights.end());
  std::vector<Covariance::Variance> before;
  std::vector<Covariance::Variance> after;
  for (int steps = 0; steps <= most_steps; ++steps) {
    const Covariance covariance = covariance_at(moved);
    before = std::exchange(after, covariance.variances(count));
    const Eigen::VectorXd step = covariance.newton_step();
    const double length = step.cwiseProduct(units).cwiseAbs().maxCoeff();
    for (size_t i = 0; i < moved.size(); ++i) moved[i] += step.data()[i] * std::min(1.0, kLongestStep / length);
    if (!is_convex || length >= kNegligibleStep) continue;
    before = after;
    break;
  }

  StandardErrors found;
  for (size_t i = 0; i < count; ++i) {
    const double change = after[i].by_curvature / before[i].by_curvature;
    const bool is_identified = after[i].null_share < kMostNullShare && change < kMostChange && change > 1 / kMostChange;
    found.errors.push_back(is_identified ? std::sqrt(after[i].value) : HUGE_VAL);
    found.shifts.push_back(weights[i] - moved[i]);
  }
  return found;
}

}  // namespace mrf::core
