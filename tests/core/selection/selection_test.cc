#include <gmock/gmock.h>

#include "core/random.h"
#include "core/selection/penalty_path.h"
#include "tests/support/recording_context.h"

namespace mrf::core {
namespace {

// Each column tends to copy the last, and some cells are gaps.
struct Table {
  Table(uint64_t seed, std::vector<uint32_t> states, size_t row_count) : cardinalities(std::move(states)) {
    Random random(seed);
    while (weights.size() < row_count) {
      uint32_t state = 0;
      for (const uint32_t count : cardinalities) {
        state = random.uniform() < 0.4 ? state % count : random.below(count);
        rows.push_back(count % 2 == 1 && random.uniform() < 0.1 ? -1 : static_cast<int32_t>(state));
      }
      weights.push_back(0.5 + random.uniform());
    }
  }

  std::vector<uint32_t> cardinalities;
  std::vector<int32_t> rows;
  std::vector<double> weights;
};

class Selection : public testing::Test {
 protected:
  // One row and one column at a time, from the formulas in the header.
  double slow_total(const SparsePseudoLikelihood& loss, std::span<const double> weights) const {
    double sum = 0;
    for (size_t row = 0; row < columns_.row_count(); ++row) {
      for (uint32_t column = 0; column < columns_.count(); ++column) {
        const size_t seen = columns_.cells(column)[row];
        if (seen == columns_.states(column)) continue;
        double total = 0;
        for (size_t state = 0; state < columns_.states(column); ++state)
          total += std::exp(logit(loss, weights, row, column, state));
        sum += table_.weights[row] * (std::log(total) - logit(loss, weights, row, column, seen)) / 2;
      }
    }
    return sum;
  }

  double logit(const SparsePseudoLikelihood& loss, std::span<const double> weights, size_t row, uint32_t column,
               size_t state) const {
    const double root = columns_.roots(column)[state];
    double sum = 2 * std::log(root) + weights[columns_.start(column) + state] / root;
    for (const auto& group : loss.groups()) {
      const auto [first, second] = group.edge;
      const size_t s = first == column ? state : columns_.cells(first)[row];
      const size_t t = second == column ? state : columns_.cells(second)[row];
      if ((first != column && second != column) || s == columns_.states(first) || t == columns_.states(second))
        continue;
      sum += weights[group.begin + s * columns_.states(second) + t] /
             (columns_.roots(first)[s] * columns_.roots(second)[t]);
    }
    return sum;
  }

  // A gradient is centred, as weights must be.
  static std::vector<double> gradient_at(SparsePseudoLikelihood& loss, std::vector<double> weights) {
    weights.resize(loss.weight_count());
    std::vector<double> gradient(weights.size());
    loss.evaluate(weights, gradient);
    return gradient;
  }

  std::vector<Edge> pairs(uint32_t every) const {
    std::vector<Edge> edges;
    for (uint32_t second = 0; second < columns_.count(); ++second) {
      for (uint32_t first = 0; first < second; ++first) {
        if ((first + second) % every == 0 && columns_.states(first) > 1 && columns_.states(second) > 1)
          edges.emplace_back(first, second);
      }
    }
    return edges;
  }

  static double slope_of(SparsePseudoLikelihood& loss, size_t index, std::span<const double> gradient) {
    const auto& group = loss.groups()[index];
    return std::sqrt(
        std::inner_product(&gradient[group.begin], gradient.data() + group.end, &gradient[group.begin], 0.0) /
        loss.freedom(group.edge));
  }

  test::RecordingContext host_{3};
  Table table_{1, {2, 2, 3, 40, 2, 1, 2, 31, 4, 2, 2, 2}, 700};
  Columns columns_{table_.cardinalities, table_.rows, table_.weights};
  std::vector<std::vector<double>> samples_ = {table_.weights};
};

TEST_F(Selection, TheLossAgreesWithTheSlowOneAndWithItsDifferences) {
  for (const uint32_t every : {1, 3}) {
    SparsePseudoLikelihood loss(host_.view(), columns_, samples_);
    loss.add(pairs(every));
    const std::vector<double> weights = gradient_at(loss, {});
    EXPECT_NEAR(loss.total(0, weights), slow_total(loss, weights), 1e-7);

    const std::vector<double> gradient = gradient_at(loss, weights);
    std::vector<double> unused(weights.size());
    for (const auto& group : loss.groups()) {
      const auto moved = [&](double length) {
        std::vector<double> place = weights;
        for (size_t i = group.begin; i < group.end; ++i) place[i] += length * weights[i];
        for (size_t i = 0; i < columns_.state_total(); ++i) place[i] += length * gradient[i];
        return loss.evaluate(place, unused);
      };
      const double slope =
          std::inner_product(&weights[group.begin], weights.data() + group.end, &gradient[group.begin], 0.0) +
          std::inner_product(gradient.data(), &gradient[columns_.state_total()], gradient.data(), 0.0);
      EXPECT_NEAR((moved(1e-5) - moved(-1e-5)) / 2e-5, slope, 1e-7);
    }
  }
}

TEST_F(Selection, APairHasTheSlopeThatItsGroupWouldHave) {
  SparsePseudoLikelihood loss(host_.view(), columns_, samples_);
  loss.add(pairs(3));
  const std::vector<double> weights = gradient_at(loss, {});
  const auto waiting = loss.steepest_pairs(weights, 0);
  ASSERT_EQ(waiting.size(), pairs(1).size() - pairs(3).size());
  for (const auto& [edge, slope] : waiting) {
    loss.add({&edge, 1});
    EXPECT_NEAR(slope_of(loss, loss.groups().size() - 1, gradient_at(loss, weights)), slope, 1e-5);
  }
}

TEST_F(Selection, DroppingAGroupCostsWhatItSays) {
  SparsePseudoLikelihood loss(host_.view(), columns_, samples_);
  loss.add(pairs(3));
  const std::vector<double> weights = gradient_at(loss, {});
  const std::vector<double> costs = loss.costs_of_dropping(weights);
  for (size_t index = 0; index < costs.size(); ++index) {
    std::vector<double> without = weights;
    std::fill(&without[loss.groups()[index].begin], without.data() + loss.groups()[index].end, 0.0);
    EXPECT_NEAR(costs[index], slow_total(loss, without) - slow_total(loss, weights), 1e-7);
  }
}

TEST_F(Selection, ThePathMeetsTheConditionsOfAnOptimum) {
  PenaltyPath path(host_.view(), columns_, samples_);
  for (const double penalty : {0.3, 0.2, 0.1, 0.05}) {
    path.lower_to(penalty);
    const PenaltyPath::Refit solution = path.unfitted();
    const std::vector<double> gradient = gradient_at(path.loss(), solution.weights);
    EXPECT_GT(solution.edge_count(), 0);
    EXPECT_LT(path.penalty_admitting(0), 1.05 * penalty);
    for (size_t index = 0; index < solution.kept.size(); ++index) {
      EXPECT_LT(slope_of(path.loss(), index, gradient), 1.05 * penalty);
      EXPECT_GE(slope_of(path.loss(), index, gradient), solution.kept[index] ? 0.95 * penalty : 0);
    }
  }
}

}  // namespace
}  // namespace mrf::core
