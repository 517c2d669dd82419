#include "plugins/gibbs/lane_chains.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "plugins/gibbs/draw_counts.h"
#include "plugins/gibbs/lane_kernels.h"
#include "plugins/gibbs/wavefront.h"

namespace mrf::gibbs {
namespace {

constexpr uint64_t kMostRecentSweeps = UINT8_MAX / kWaveSweeps * kWaveSweeps;

Pack new_pack(const Program& program, uint32_t chain_count) {
  const LanePlan& plan = program.lane_plan;
  Pack pack{.chain_count = chain_count, .tables = TableSums(program.sizes)};
  pack.states.resize((plan.slot_of.size() + 1) * plan.width);
  pack.recent_visits.resize(size_t{plan.counter_total} * plan.width);
  if ((program.problem.outputs & kFromChains) != 0) pack.earlier_visits.resize(pack.recent_visits.size());
  pack.streams.resize(plan.chunks.size(), LaneStream());
  if ((program.problem.outputs & kTables) != 0) pack.indicators.resize(program.graph.state_total());
  return pack;
}

void widen_counters(Pack& pack) {
  uint32_t* const earlier = pack.earlier_visits.data();
  const uint8_t* const recent = pack.recent_visits.data();
  std::transform(earlier, earlier + pack.earlier_visits.size(), recent, earlier, std::plus());
  std::fill(pack.recent_visits.begin(), pack.recent_visits.end(), 0);
  pack.recent_sweeps = 0;
}

// The threads that divide one pack. They meet often and pass its states between their caches, so each needs much to do.
uint32_t choose_parts(const LanePlan& plan, size_t packs, uint32_t threads) {
  constexpr double kLeastPartSeconds = 30e-6;  // For one colour.
  const double worthwhile = plan.seconds / std::max(plan.colour_count, 1U) / kLeastPartSeconds;
  return static_cast<uint32_t>(std::clamp<double>(worthwhile, 1, core::divide_up(threads, packs)));
}

class LaneChains final : public Chains {
 public:
  LaneChains(const Program& program, uint32_t threads)
      : Chains(program.sizes.lane_chains),
        program_(program),
        graph_(program.graph),
        plan_(program.lane_plan),
        tables_(plan_),
        parts_(choose_parts(plan_, core::divide_up(count(), plan_.width), threads)) {
    constexpr double kOutgrowsCacheSeconds = 50e-6;  // A sweep's time stands for the memory that it passes through.
    for (uint32_t first = 0; first < count(); first += plan_.width) {
      packs_.push_back(new_pack(program, std::min(plan_.width, count() - first)));
    }
    const bool in_waves = parts_ > 1 || (plan_.seconds > kOutgrowsCacheSeconds && plan_.colour_count <= kWaveSweeps);
    for (uint32_t sweeps = 1; in_waves && sweeps <= kWaveSweeps; sweeps *= 2) {
      wavefronts_.push_back(plan_wavefront(plan_, sweeps, parts_));
    }
  }

  double sweep_seconds(mrf_outputs kept) const override {
    double nanoseconds = 10;
    if ((kept & kTables) != 0) nanoseconds += 2.0 * static_cast<double>(graph_.state_total());
    if ((kept & MRF_COUNTS) != 0) nanoseconds += 3.0 * graph_.factor_count;
    if ((kept & MRF_JOINTS) != 0) nanoseconds += 25.0 * program_.problem.joint_count;
    return (plan_.seconds + nanoseconds * kNanosecond) * static_cast<double>(packs_.size());
  }

  void set_target(Context context, const Target& target) override {
    if (program_.tables_may_change() || target.is_annealed || target_.log_tables == nullptr) {
      tables_.fill(context, graph_, program_.incidence, plan_, target);
    }
    target_ = target;
    for (size_t slot = 0; slot < tables_.observed.size(); ++slot) {
      tables_.observed[slot] = target.observes(plan_.variable_of[slot]) ? 1 : 0;
    }
  }

  void put(uint32_t chain, const int32_t* assignment) override {
    const size_t width = plan_.width;
    uint8_t* const states = packs_[chain / width].states.data() + chain % width;
    for (size_t slot = 0; const uint32_t variable : plan_.variable_of) states[slot++ * width] = assignment[variable];
  }

  void get(uint32_t chain, int32_t* assignment) const override {
    const size_t width = plan_.width;
    const uint8_t* const states = packs_[chain / width].states.data() + chain % width;
    for (size_t slot = 0; const uint32_t variable : plan_.variable_of) assignment[variable] = states[slot++ * width];
  }

  void seed(core::Random& random) override {
    for (Pack& pack : packs_) {
      for (LaneStream& stream : pack.streams) {
        std::generate(stream.words.begin(), stream.words.end(), std::ref(random));
        stream.scalar = split_stream(random);
      }
    }
  }

  void advance(Context context, uint64_t times, uint64_t thin, mrf_outputs kept) override {
    share_work(context, packs_.size(), sweep_seconds(kept) * times * thin,
               [&](size_t index, uint32_t) { advance_pack(context, packs_[index], times, thin, kept); });
  }

  void end_segment(Context context, uint64_t sweeps, mrf_outputs kept, ChainStatistics& statistics) override {
    for (Pack& pack : packs_) {
      if ((kept & kTables) != 0) pack.tables.drain_into(statistics.tables);
      if ((kept & MRF_MARGINALS) == 0) continue;
      share_work(context, plan_.chunks.size(), pack.recent_visits.size() * kNanosecond,
                 [&](size_t index, uint32_t) { drain_visits(pack, plan_.chunks[index], sweeps, statistics); });
      pack.recent_sweeps = 0;
    }
  }

 private:
  void advance_pack(Context context, Pack& pack, uint64_t times, uint64_t thin, mrf_outputs kept) const {
    const bool recorded = (kept & MRF_MARGINALS) != 0;
    const bool in_one_go = thin == 1 && (kept & kTables) == 0;
    while (times > 0) {
      const uint64_t now = in_one_go ? std::min(times, kMostRecentSweeps - pack.recent_sweeps) : 1;
      times -= now;
      sweep(context, pack, thin - 1, false);
      sweep(context, pack, now, recorded);
      if ((kept & kTables) != 0) record_tables(pack, kept, times == 0);
      if (recorded && (pack.recent_sweeps += now) == kMostRecentSweeps) widen_counters(pack);
    }
  }

  void sweep(Context context, Pack& pack, uint64_t times, bool recorded) const {
    const LaneSweep job{graph_, program_.incidence, plan_, tables_, target_, pack, recorded};
    const auto redraw = plan_.width == 1 ? sweep_narrow : sweep_wide;
    for (; times > 0 && wavefronts_.empty(); --times) {
      for (uint32_t chunk = 0; chunk < plan_.chunks.size(); ++chunk) redraw(job, chunk);
    }
    while (times > 0) {
      const uint64_t wave = std::bit_floor(std::min(times, kWaveSweeps));
      for (const Phase& phase : wavefronts_[std::countr_zero(wave)]) {
        context.parallel_for(parts_, [&](size_t part, uint32_t) {
          for (const uint32_t chunk : phase[part]) redraw(job, chunk);
        });
      }
      times -= wave;
    }
  }

  // Draws gather until they fill a word, since counting them costs the same however many there are.
  void record_tables(Pack& pack, mrf_outputs kept, bool last) const {
    record_indicators(graph_, plan_, pack);
    if (!last && std::countl_zero(pack.uncounted) >= static_cast<int>(plan_.width)) return;
    if ((kept & MRF_COUNTS) != 0) count_draws_in_factors(graph_, pack);
    if ((kept & MRF_JOINTS) != 0) {
      program_.for_each_joint(
          [&](Scope scope, size_t start) { count_draws(graph_, pack, scope, &pack.tables.joints[start]); });
    }
    pack.uncounted = 0;
  }

  // A variable's first state has the sweeps that its others do not.
  void drain_visits(Pack& pack, const LanePlan::Chunk& chunk, uint32_t sweeps, ChainStatistics& statistics) const {
    const auto add = [&](size_t state, const std::array<uint32_t, kLanes>& visits) {
      uint64_t sum = 0;
      double squares = 0;
      for (uint32_t lane = 0; lane < pack.chain_count; ++lane) {
        sum += visits[lane];
        squares += static_cast<double>(visits[lane]) * visits[lane];
      }
      statistics.visits[state] += static_cast<double>(sum);
      statistics.squares[state] += squares / sweeps;
    };
    const uint32_t width = plan_.width;
    uint8_t* recent = pack.recent_visits.data() + size_t{chunk.first_counter} * width;
    uint32_t* earlier = pack.earlier_visits.data() + size_t{chunk.first_counter} * width;
    for (uint32_t slot = chunk.first_slot; slot < chunk.first_slot + chunk.slot_count; ++slot) {
      const uint64_t* const bounds = graph_.state_starts + plan_.variable_of[slot];
      std::array<uint32_t, kLanes> visits;
      std::array<uint32_t, kLanes> rest;
      rest.fill(sweeps);
      for (size_t state = bounds[0] + 1; state < bounds[1]; ++state, recent += width, earlier += width) {
        for (uint32_t lane = 0; lane < width; ++lane) {
          visits[lane] = std::exchange(earlier[lane], 0) + std::exchange(recent[lane], 0);
          rest[lane] -= visits[lane];
        }
        add(state, visits);
      }
      add(bounds[0], rest);
    }
  }

  const Program& program_;
  const Graph& graph_;
  const LanePlan& plan_;
  Target target_;
  LaneTables tables_;
  std::vector<Pack> packs_;
  uint32_t parts_;
  // For 1, 2, 4, ... sweeps; none if the model is too small to gain by them.
  std::vector<std::vector<Phase>> wavefronts_;
};

}  // namespace

std::unique_ptr<Chains> make_lane_chains(const Program& program, uint32_t threads) {
  return std::make_unique<LaneChains>(program, threads);
}

}  // namespace mrf::gibbs
