#include "host/cli/chain/markov_chain.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

#include "core/graph/network.h"

namespace mrf::cli {
namespace {

using Transitions = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Number the states by their distance from one of them. Every cycle's length is a sum of the amounts by which its arcs
// miss going one level down, and the period is the greatest common divisor of those.
uint32_t period_of(const TransitionMatrix& matrix, uint32_t root) {
  std::vector<int64_t> levels(matrix.states, -1);
  levels[root] = 0;
  std::vector<uint32_t> reached = {root};
  int64_t period = 0;
  for (size_t next = 0; next < reached.size(); ++next) {
    const uint32_t from = reached[next];
    for (uint32_t to = 0; to < matrix.states; ++to) {
      if (matrix(from, to) == 0) continue;
      if (levels[to] < 0) {
        levels[to] = levels[from] + 1;
        reached.push_back(to);
      }
      period = std::gcd(period, levels[from] + 1 - levels[to]);
    }
  }
  return period;
}

// The elimination of Grassmann, Taksar and Heyman. It takes out one state at a time, passing its arrivals on to where
// it leads. It never subtracts, so it is accurate however seldom the chain crosses between its parts; long doubles hold
// the products of such chances.
std::vector<double> stationary_on(const TransitionMatrix& matrix, const std::vector<uint32_t>& states) {
  using Wide = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;
  const auto count = static_cast<Eigen::Index>(states.size());
  Wide reduced = Wide::NullaryExpr(
      count, count, [&](Eigen::Index i, Eigen::Index j) -> long double { return matrix(states[i], states[j]); });
  for (Eigen::Index last = count - 1; last > 0; --last) {
    reduced.col(last).head(last) /= std::max(reduced.row(last).head(last).sum(), 1e-4000L);
    reduced.topLeftCorner(last, last).noalias() += reduced.col(last).head(last) * reduced.row(last).head(last);
  }
  Eigen::Vector<long double, Eigen::Dynamic> shares = Eigen::Vector<long double, Eigen::Dynamic>::Unit(count, 0);
  for (Eigen::Index next = 1; next < count; ++next) {
    shares[next] = shares.head(next).dot(reduced.col(next).head(next));
    shares /= shares.sum();
  }
  std::vector<double> stationary(matrix.states);
  for (Eigen::Index i = 0; i < count; ++i) stationary[states[i]] = static_cast<double>(shares[i]);
  return stationary;
}

// Rounding would otherwise compound in the rows' sums.
Transitions followed_by(const Transitions& first, const Transitions& second) {
  Transitions both = first * second;
  const Eigen::VectorXd sums = both.rowwise().sum();
  both.array().colwise() /= sums.array();
  return both;
}

}  // namespace

std::vector<ClosedClass> closed_classes(const TransitionMatrix& matrix) {
  std::vector<core::Edge> arcs;
  for (uint32_t from = 0; from < matrix.states; ++from) {
    for (uint32_t to = 0; to < matrix.states; ++to) {
      if (matrix(from, to) > 0) arcs.emplace_back(from, to);
    }
  }
  const core::Partition parts = core::strong_components(matrix.states, arcs);
  std::vector<std::vector<uint32_t>> members(parts.count);
  for (uint32_t state = 0; state < matrix.states; ++state) members[parts.part_of[state]].push_back(state);
  for (const auto& [from, to] : arcs) {
    if (parts.part_of[from] != parts.part_of[to]) members[parts.part_of[from]].clear();
  }
  std::sort(members.begin(), members.end());
  std::vector<ClosedClass> classes;
  for (const std::vector<uint32_t>& states : members) {
    if (!states.empty()) classes.push_back({states, period_of(matrix, states[0]), stationary_on(matrix, states)});
  }
  return classes;
}

// The distance never grows with the steps. So square the matrix until it is near, and then add the greatest powers that
// leave it still far.
std::optional<uint64_t> mixing_steps(const TransitionMatrix& matrix, std::span<const double> stationary,
                                     double distance) {
  const Eigen::Map<const Eigen::RowVectorXd> goal(stationary.data(), matrix.states);
  const auto is_near = [&](const Transitions& power) {
    return (power.rowwise() - goal).cwiseAbs().rowwise().sum().maxCoeff() / 2 <= distance;
  };
  Transitions far = Transitions::Identity(matrix.states, matrix.states);
  if (is_near(far)) return 0;
  std::vector<Transitions> powers;
  powers.emplace_back(Eigen::Map<const Transitions>(matrix.entries.data(), matrix.states, matrix.states));
  while (!is_near(powers.back())) {
    if (uint64_t{1} << powers.size() > kMostMixingSteps) return std::nullopt;
    powers.push_back(followed_by(powers.back(), powers.back()));
  }
  uint64_t steps = 0;
  for (size_t bit = powers.size() - 1; bit-- > 0;) {
    if (Transitions further = steps == 0 ? powers[bit] : followed_by(far, powers[bit]); !is_near(further)) {
      far = std::move(further);
      steps += uint64_t{1} << bit;
    }
  }
  return steps + 1;
}

}  // namespace mrf::cli
