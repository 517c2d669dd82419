#include "plugins/gibbs/annealing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/log_space.h"

namespace mrf::gibbs {
namespace {

constexpr size_t kParticles = 8 * kWalkers;

// The mean of importance weights, from their logs.
struct WeightedMean {
  explicit WeightedMean(std::span<const double> logs) {
    const double peak = core::peak(logs);
    if (peak == core::kLogZero) return;
    const auto count = static_cast<double>(logs.size());
    double sum = 0;
    double squares = 0;
    for (const double one : logs) {
      sum += std::exp(one - peak);
      squares += std::exp(2 * (one - peak));
    }
    log = peak + std::log(sum / count);
    effective_share = sum * sum / squares / count;
    log_error = std::sqrt(std::max(0.0, 1 / effective_share - 1) / (count - 1));
  }

  double log = core::kLogZero;
  double log_error = 1;
  double effective_share = 0;
};

}  // namespace

Annealer::Annealer(const Program& program, uint32_t threads)
    : program_(program),
      graph_(program.graph),
      schedules_(program.schedules()),
      walkers_(kWalkers),
      scratch_(threads, BlockScratch(graph_, schedules_)) {}

void Annealer::set_target(Context context, const Target& target, Starts& starts, const int32_t* start, double seconds,
                          core::Random& random) {
  target_ = target;
  const auto take = [this, &random](uint32_t walker, const int32_t* assignment) {
    walkers_[walker].assignment.assign(assignment, assignment + graph_.variable_count);
    walkers_[walker].random = split_stream(random);
  };
  starts.place(context, start, kWalkers, seconds, random, take);
}

double Annealer::step_seconds() const {
  return kWalkers * (mean_seconds(schedules_) + log_measure_seconds(graph_)) +
         (50 + 2.5 * static_cast<double>(graph_.entry_total())) * kNanosecond;
}

// From 0 to 1: evenly while beta times the widest range of a table is under 1, and by a constant ratio after that.
double Annealer::beta_at(double progress) const {
  const double rate = std::log1p(std::max(shifted_.widest_range(), 1.0));
  return progress >= 1 ? 1 : std::expm1(rate * progress) / std::expm1(rate);
}

// Sweeps at the present temperature, and weighs each walker for the move to the next.
void Annealer::sweep_walkers(Context context, uint64_t step, double next_beta) {
  share_work(context, kWalkers, step_seconds(), [&](size_t index, uint32_t worker) {
    Walker& walker = walkers_[index];
    const BlockSweep sweep{graph_, schedules_[step % schedules_.size()], tempered_, target_.evidence, scratch_[worker]};
    sweep.draw(walker.assignment.data(), walker.random);
    walker.log_weight += (next_beta - tempered_.beta) * graph_.log_measure(tempered_.logs, walker.assignment.data());
  });
}

// Annealed importance sampling (Neal, 2001). A walker's weight is the product, over the steps, of its measure at the
// next beta over that at the present one, and the mean weight is Z(1) / Z(0). A last step, from soft zeros to hard
// ones, multiplies it by 0 or 1. False if stopped.
bool Annealer::weigh_walkers(Context context, uint64_t steps) {
  for (Walker& walker : walkers_) walker.log_weight = 0;  // The first sweep, at beta = 0, forgets where it was.
  const auto steps_between_checks = static_cast<uint64_t>(1e-3 / step_seconds()) + 1;
  for (uint64_t step = 0; step < steps; ++step) {
    if (step % steps_between_checks == 0 && context.should_stop()) return false;
    tempered_.assign(graph_, shifted_.soft(), beta_at(static_cast<double>(step) / steps));
    sweep_walkers(context, step, beta_at((step + 1.0) / steps));
  }
  for (Walker& walker : walkers_) {
    if (graph_.log_measure(shifted_.hard(), walker.assignment.data()) == core::kLogZero)
      walker.log_weight = core::kLogZero;
  }
  return true;
}

// The variance of the weights falls as one over the steps, so each round plans the next from its own.
bool Annealer::estimate_log_z(Context context, double seconds, mrf_answer& answer) {
  const Settings& settings = program_.settings;
  shifted_.assign(graph_, target_.log_tables);
  double flat_log_z = shifted_.offset();
  for (uint32_t v = 0; v < graph_.variable_count; ++v)
    flat_log_z += target_.observes(v) ? 0 : std::log(graph_.cardinalities[v]);
  answer.outputs |= MRF_LOG_Z | MRF_LOG_Z_ERROR;
  double greatest_term = core::kLogZero;
  for (const Walker& walker : walkers_) {
    greatest_term = std::max(greatest_term, graph_.log_measure(target_.log_tables, walker.assignment.data()));
  }
  answer.log_z = greatest_term;
  answer.log_z_error = flat_log_z - answer.log_z;

  double affordable = seconds / (step_seconds() * kParticles / kWalkers);
  WeightedMean mean({});
  double greatest_end = core::kLogZero;
  bool done = false;
  for (double steps = settings.sweeps.value_or(std::clamp(affordable / 4, 2.0, 128.0));;) {
    std::array<double, kParticles> logs{};
    size_t weighed = 0;
    while (weighed < kParticles && weigh_walkers(context, static_cast<uint64_t>(steps))) {
      for (const Walker& walker : walkers_) {
        logs[weighed++] = walker.log_weight;
        greatest_end = std::max(greatest_end, graph_.log_measure(target_.log_tables, walker.assignment.data()));
      }
      context.progress("annealing for log Z", static_cast<double>(weighed) / kParticles);
    }
    if (const WeightedMean latest({logs.data(), weighed}); latest.log != core::kLogZero) {
      mean = latest;
      answer.log_z = flat_log_z + mean.log;
      answer.log_z_error = mean.log_error;
      context.diagnose("annealing_sweeps", std::floor(steps));
    }
    done = weighed == kParticles && mean.effective_share > 0.3 &&
           (settings.sweeps || mean.log_error <= settings.log_z_error);
    affordable -= steps;
    if (done || settings.sweeps || weighed < kParticles || affordable < 1.5 * steps) break;
    steps *= std::clamp(1.3 * std::pow(mean.log_error / settings.log_z_error, 2), 2.0, 8.0);
    if (steps * 2.5 > affordable) steps = affordable;
  }
  // An assignment that holds much of Z is where many of the walkers should have ended.
  if (done && greatest_term > answer.log_z - 2 && greatest_term > greatest_end + 1e-9 * (1 + std::abs(greatest_term))) {
    answer.log_z = core::log_add(answer.log_z, greatest_term);
    context.warn("Annealing missed a mode of this model, so log Z is likely to be too low; try another backend.");
    return false;
  }
  if (done) return true;
  answer.log_z = std::max(answer.log_z, greatest_term);
  context.warn(
      mean.effective_share > 0.3
          ? fmt::format("The time ran out with a standard error of {:.2g} in log Z; give a longer time limit or "
                        "a larger max_standard_error.",
                        mean.log_error)
          : "Annealing was too quick for this model, so log Z is likely to be too low, by more than its standard "
            "error; give a longer time limit or more sweeps.");
  return false;
}

}  // namespace mrf::gibbs
