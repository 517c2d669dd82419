#include "core/training/packed_map.h"

#include <gmock/gmock.h>

#include <array>
#include <cmath>

#include "core/graph/factor_graph.h"
#include "core/random.h"
#include "tests/support/recording_context.h"

namespace mrf::core {
namespace {

// Attributes of every density, on tables of every width, so that rows, heads and singles all occur.
TEST(PackedMap, AgreesWithThePlainMap) {
  const test::RecordingContext context;
  for (uint32_t states = 1; states < 80; ++states) {
    Random random(states);
    std::vector<uint64_t> term_starts = {0};
    std::vector<uint32_t> entries;
    for (const double density : {0.0, 0.03, 0.1, 0.1, 0.2, 0.4, 0.4, 1.0}) {
      for (uint32_t entry = 0; entry < states; ++entry) {
        if (random.uniform() < (entry < kHeadSize ? 3 : 1) * density) entries.push_back(entry);
      }
      term_starts.push_back(entries.size());
    }
    const auto draw = [&](size_t count) {
      std::vector<double> values(count);
      for (double& value : values) value = random.uniform() - 0.5;
      return values;
    };
    FactorGraph structure;
    for (const uint32_t more : {0, 3, 0}) structure.add_factor(std::array{structure.add_variable(states + more)});
    const Graph graph = structure.view();
    const std::vector<uint64_t> starts = {0, 8, 11, 20};
    std::vector<uint32_t> attributes(20);
    for (uint32_t& attribute : attributes) attribute = random.below(8);
    const std::vector<double> values = draw(20);
    const mrf_features c_features = {sizeof(mrf_features), static_cast<uint32_t>(entries.size()), 8, term_starts.data(),
                                     entries.data()};
    const mrf_example c_example = {sizeof(mrf_example),
                                   &graph,
                                   nullptr,
                                   starts.data(),
                                   attributes.data(),
                                   states % 2 == 0 ? values.data() : nullptr};
    const Features features(&c_features);
    const Example example(&c_example);
    const Slots slots(features, Slots::usage_in(features, std::array{&c_example}));
    PackedExample packed;
    packed.assign(slots, example);

    const std::vector<double> weights = draw(entries.size());
    BySlot by_slot;
    slots.clear(by_slot);
    std::vector<double> right(graph.entry_total());
    std::vector<double> tables = draw(graph.entry_total() + kEntryPadding);
    fill_tables(features, example, weights, right);
    slots.pack(context.view(), weights, by_slot.data());
    packed.fill_tables(by_slot.data(), tables.data());
    EXPECT_THAT(std::vector(tables.begin(), tables.end() - kEntryPadding),
                testing::Pointwise(testing::DoubleNear(1e-12), right));

    std::vector<double> right_gradient(weights.size());
    std::vector<double> gradient(weights.size());
    add_gradient(features, example, right, right_gradient);
    slots.clear(by_slot);
    packed.add_gradient(tables.data(), 1, by_slot.data());
    slots.unpack(context.view(), by_slot.data(), gradient);
    EXPECT_THAT(gradient, testing::Pointwise(testing::DoubleNear(1e-12), right_gradient));

    // A step is the gradient times the rates, where no slope is negligible, and leaves the other slots at zero.
    for (double& slope : tables) slope += std::copysign(kNegligibleSlope, slope);
    BySlot rates;
    for (BySlot* zeros : {&rates, &by_slot}) slots.clear(*zeros);
    slots.pack(context.view(), weights, rates.data());
    for (const Part part : kParts) packed.take_step(part, {tables.data(), -2, rates.data(), by_slot.data()});
    std::fill(gradient.begin(), gradient.end(), 0.0);
    add_gradient(features, example, tables, gradient);
    BySlot right_step(slots.size());
    for (size_t i = 0; i < weights.size(); ++i) right_step[slots.of(i)] = -2 * weights[i] * gradient[i];
    EXPECT_THAT(by_slot, testing::Pointwise(testing::DoubleNear(1e-12), right_step));
  }
}

}  // namespace
}  // namespace mrf::core
