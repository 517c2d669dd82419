#include "plugins/gibbs/block_sweep.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <type_traits>

#include "core/log_space.h"

namespace mrf::gibbs {
namespace {

// Three kinds of arithmetic share the one algorithm. The first is the fast one.
struct Linear {
  static constexpr double kZero = 0;
  static constexpr double kOne = 1;
  static double weight(const TemperedTables& tempered, size_t entry) { return tempered.values[entry]; }
  static double plus(double a, double b) { return a + b; }
  static double times(double a, double b) { return a * b; }
  static double over(double a, double b) { return b > 1e-300 ? a / b : 0; }
  static double probability(double a) { return a; }
  static double sum(const double* values, auto count) { return std::accumulate(values + 1, values + count, values[0]); }
};

struct Logarithmic {
  static constexpr double kZero = core::kLogZero;
  static constexpr double kOne = 0;
  static double weight(const TemperedTables& tempered, size_t entry) { return tempered.beta * tempered.logs[entry]; }
  static double plus(double a, double b) { return core::log_add(a, b); }
  static double times(double a, double b) { return a + b; }
  static double over(double a, double b) { return b != kZero ? a - b : kZero; }
  static double probability(double a) { return a > -700 ? std::exp(a) : 0; }

  static double sum(const double* logs, size_t count) {
    const double peak = *std::max_element(logs, logs + count);
    if (peak == kZero) return kZero;
    double total = 0;
    for (size_t i = 0; i < count; ++i) total += probability(logs[i] - peak);
    return peak + std::log(total);
  }
};

struct Maximal : Logarithmic {
  static double plus(double a, double b) { return std::max(a, b); }
  static double sum(const double* logs, auto count) { return *std::max_element(logs, logs + count); }
};

// No weight is over 1, so underflow takes from a block's sum at most 1e-307 for each of its assignments: nothing,
// beside a sum of this size.
constexpr double kLeastLinearSum = 1e-200;
static_assert(kMostBlockBits * 0.302 - 307 < -230);

// Calls body(the number of states), as a constant if it is 2: loops of unknown length cost more than such a clique
// does.
template <class Body>
void with_states(const Schedule::Clique& clique, const Body& body) {
  clique.states == 2 ? body(std::integral_constant<size_t, 2>()) : body(size_t{clique.states});
}

template <class Arithmetic>
class BlockTree {
  using A = Arithmetic;
  using Clique = Schedule::Clique;

 public:
  BlockTree(const BlockSweep& sweep, std::span<const Clique> cliques, const int32_t* assignment)
      : tempered_(sweep.tempered),
        cliques_(cliques),
        inputs_(sweep.schedule.inputs.data()),
        terms_(sweep.schedule.terms.data()),
        maps_(sweep.schedule.maps.data()),
        evidence_(sweep.evidence),
        assignment_(assignment),
        entries_(sweep.scratch.entries.data()),
        upward_(sweep.scratch.upward.data()),
        downward_(sweep.scratch.downward.data()),
        column_sums_(sweep.scratch.column_sums.data()) {}

  // Returns the sum over the block's assignments.
  double eliminate() const {
    for (const Clique& clique : cliques_) with_states(clique, [&](auto states) { eliminate(clique, states); });
    return upward_[cliques_.back().first_row];
  }

  // Gives each variable the state that choose(weights, their number, their sum) picks.
  template <class Choose>
  void assign(int32_t* assignment, const Choose& choose) const {
    for (size_t index = cliques_.size(); index-- > 0;) {
      const Clique& clique = cliques_[index];
      const size_t row = offset(clique.first_term, clique.end_term);
      with_states(clique, [&](auto states) {
        assignment[clique.variable] =
            choose(entries_ + clique.first_entry + row * states, states, upward_[clique.first_row + row]);
      });
    }
  }

  void draw(int32_t* assignment, core::Random& random) const {
    assign(assignment, [&](const double* weights, auto states, double sum) {
      const double uniform = random.uniform();
      const double scale = A::over(A::kOne, sum);
      double below = 0;
      int32_t state = 0;
      for (size_t i = 0; i + 1 < states; ++i) {
        below += A::probability(A::times(weights[i], scale));
        state += below <= uniform ? 1 : 0;
      }
      while (weights[state] == A::kZero) --state;  // Rounding may have left a gap at the end.
      return state;
    });
  }

  // Turns each clique into its marginal, and calls take(variable, its marginal).
  template <class Take>
  void calibrate(double* counts, const Take& take) const {
    std::fill_n(downward_, cliques_.back().first_row, A::kZero);
    downward_[cliques_.back().first_row] = A::kOne;
    for (size_t index = cliques_.size(); index-- > 0;) {
      const Clique& clique = cliques_[index];
      double* const table = entries_ + clique.first_entry;
      const size_t states = clique.states;
      for (size_t row = 0; row < clique.rows; ++row) {
        const double scale = A::over(downward_[clique.first_row + row], upward_[clique.first_row + row]);
        for (size_t state = 0; state < states; ++state) {
          const double marginal = table[row * states + state] = A::times(table[row * states + state], scale);
          column_sums_[state] = row == 0 ? marginal : A::plus(column_sums_[state], marginal);
        }
      }
      for (uint32_t i = clique.first_message; i < clique.end_input; ++i) {
        const uint32_t* const map = maps_ + inputs_[i].stride_or_map;
        double* const rows = downward_ + inputs_[i].start;
        for (size_t e = 0; e < clique.rows * states; ++e) rows[map[e]] = A::plus(rows[map[e]], table[e]);
      }
      take(clique.variable, std::span<const double>(column_sums_, states));
      if (counts != nullptr) add_counts(clique, counts);
    }
  }

 private:
  size_t offset(uint32_t first_term, uint32_t end_term) const {
    uint32_t sum = 0;
    for (uint32_t t = first_term; t < end_term; ++t) sum += assignment_[terms_[t].variable] * terms_[t].stride;
    return sum;
  }

  size_t start_of(const Schedule::Input& input) const { return input.start + offset(input.first_term, input.end_term); }

  // `own` becomes the product of the evidence and the unary factors.
  void multiply_unary_factors(const Clique& clique, auto states, double* __restrict own) const {
    const int32_t seen = evidence_[clique.variable];
    for (size_t s = 0; s < states; ++s) own[s] = seen < 0 || s == static_cast<size_t>(seen) ? A::kOne : A::kZero;
    for (uint32_t i = clique.first_unary; i < clique.first_coupling; ++i) {
      const size_t start = start_of(inputs_[i]);
      const size_t stride = inputs_[i].stride_or_map;
      for (size_t s = 0; s < states; ++s) own[s] = A::times(own[s], A::weight(tempered_, start + s * stride));
    }
  }

  void eliminate(const Clique& clique, auto states) const {
    double* __restrict const table = entries_ + clique.first_entry;
    double* __restrict const own = column_sums_;
    const size_t size = size_t{clique.rows} * states;
    multiply_unary_factors(clique, states, own);
    for (size_t first = 0; first < size; first += states) {
      for (size_t s = 0; s < states; ++s) table[first + s] = own[s];
    }
    const auto multiply = [&](const Schedule::Input& input, const auto& weight) {
      const uint32_t* const map = maps_ + input.stride_or_map;
      for (size_t first = 0; first < size; first += states) {
        for (size_t s = 0; s < states; ++s) table[first + s] = A::times(table[first + s], weight(map[first + s]));
      }
    };
    for (uint32_t i = clique.first_coupling; i < clique.first_message; ++i) {
      multiply(inputs_[i],
               [&, start = start_of(inputs_[i])](size_t entry) { return A::weight(tempered_, start + entry); });
    }
    for (uint32_t i = clique.first_message; i < clique.end_input; ++i) {
      multiply(inputs_[i], [message = upward_ + inputs_[i].start](size_t row) { return message[row]; });
    }
    for (size_t row = 0; row < clique.rows; ++row) {
      upward_[clique.first_row + row] = A::sum(table + row * states, states);
    }
  }

  void add_counts(const Clique& clique, double* counts) const {
    for (uint32_t i = clique.first_unary; i < clique.first_message; ++i) {
      const Schedule::Input& input = inputs_[i];
      if (!input.counted) continue;
      double* const slice = counts + start_of(input);
      if (i < clique.first_coupling) {
        for (size_t s = 0; s < clique.states; ++s) slice[s * input.stride_or_map] += A::probability(column_sums_[s]);
      } else {
        for (size_t e = 0; e < size_t{clique.rows} * clique.states; ++e) {
          slice[maps_[input.stride_or_map + e]] += A::probability(entries_[clique.first_entry + e]);
        }
      }
    }
  }

  const TemperedTables& tempered_;
  std::span<const Clique> cliques_;
  const Schedule::Input* inputs_;
  const Schedule::Term* terms_;
  const uint32_t* maps_;
  const int32_t* evidence_;
  const int32_t* assignment_;
  double* entries_;
  double* upward_;
  double* downward_;
  double* column_sums_;
};

// False, with nothing changed, if the block's sum is not above `least`.
template <class A>
bool draw_block(const BlockSweep& sweep, std::span<const Schedule::Clique> block, double least, int32_t* assignment,
                core::Random& random, double* marginals, double* counts) {
  const BlockTree<A> tree(sweep, block, assignment);
  if (!(tree.eliminate() > least)) return false;
  tree.draw(assignment, random);
  if (marginals == nullptr && counts == nullptr) return true;
  tree.calibrate(counts, [&](uint32_t variable, std::span<const double> marginal) {
    if (marginals == nullptr) return;
    double* const sums = marginals + sweep.graph.state_starts[variable];
    for (size_t state = 0; state < marginal.size(); ++state) sums[state] += A::probability(marginal[state]);
  });
  return true;
}

}  // namespace

// Each array has a cache line to spare, which keeps threads from sharing one.
BlockScratch::BlockScratch(const Graph& graph, std::span<const Schedule> schedules) {
  constexpr size_t kSpare = 8;
  size_t most_entries = 0;
  size_t most_rows = 0;
  size_t most_states = 0;
  for (const Schedule& schedule : schedules) {
    most_entries = std::max<size_t>(most_entries, schedule.most_entries);
    most_rows = std::max<size_t>(most_rows, schedule.most_rows);
  }
  for (uint32_t v = 0; v < graph.variable_count; ++v)
    most_states = std::max<size_t>(most_states, graph.cardinalities[v]);
  entries.resize(most_entries + kSpare);
  upward.resize(most_rows + kSpare);
  downward.resize(most_rows + kSpare);
  column_sums.resize(most_states + kSpare);
}

void BlockSweep::draw(int32_t* assignment, core::Random& random, double* marginals, double* counts) const {
  for (size_t index = 0; index < schedule.block_count(); ++index) {
    const std::span<const Schedule::Clique> block = schedule.block(index);
    if (block.size() == 1 && evidence[block[0].variable] >= 0 && counts == nullptr) continue;
    if (schedule.needs_logs[index] == 0 &&
        draw_block<Linear>(*this, block, kLeastLinearSum, assignment, random, marginals, counts)) {
      continue;
    }
    draw_block<Logarithmic>(*this, block, core::kLogZero, assignment, random, marginals, counts);
  }
}

void BlockSweep::maximise(int32_t* assignment) const {
  for (size_t index = 0; index < schedule.block_count(); ++index) {
    const BlockTree<Maximal> tree(*this, schedule.block(index), assignment);
    if (tree.eliminate() == core::kLogZero) continue;
    tree.assign(assignment, [](const double* weights, size_t states, double /*peak*/) {
      return static_cast<int32_t>(std::max_element(weights, weights + states) - weights);
    });
  }
}

void BlockSweep::log_marginals(const int32_t* assignment, double* logs) const {
  for (size_t index = 0; index < schedule.block_count(); ++index) {
    const BlockTree<Logarithmic> tree(*this, schedule.block(index), assignment);
    tree.eliminate();
    tree.calibrate(nullptr, [&](uint32_t variable, std::span<const double> marginal) {
      std::copy(marginal.begin(), marginal.end(), logs + graph.state_starts[variable]);
    });
  }
}

}  // namespace mrf::gibbs
