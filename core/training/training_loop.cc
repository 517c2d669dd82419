#include "core/training/training_loop.h"

#include <cmath>
#include <string>
#include <string_view>

#include "core/training/feature_map.h"

namespace mrf::core {
namespace {

constexpr uint64_t kDefaultMostIterations = 10'000;
constexpr mrf_ending kGoingOn = 0;

// A checkpoint is this number, the method's name, the loop's own state and then the optimiser's. Whoever changes any
// `transfer` must raise it, and go on reading the earlier layouts.
constexpr uint32_t kCheckpointLayout = 1;

// Returns the name that is stored.
std::string transfer_heading(Archive& archive, std::string_view method) {
  uint32_t layout = kCheckpointLayout;
  archive(layout);
  if (layout > kCheckpointLayout)
    throw Error(MRF_INVALID, "the checkpoint was made by a newer release; upgrade mrfkit");
  std::vector<char> name(method.begin(), method.end());
  archive(name);
  const auto is_letter = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  Archive::require(layout == kCheckpointLayout && name.size() <= 32 && std::ranges::all_of(name, is_letter));
  return {name.begin(), name.end()};
}

class TrainingLoop {
 public:
  TrainingLoop(Context context, const plugin::Job& job, const Method& method)
      : context_(context),
        job_(job),
        method_(method),
        optimiser_(method.optimiser),
        total_weight_(total_row_weight(job.training_examples())) {}

  void begin(std::vector<double> start) {
    if (job_.resume == nullptr) return optimiser_.start(std::move(start));
    Archive archive({job_.resume, job_.resume_length});
    transfer(archive);
    Archive::require(archive.at_end());
  }

  mrf_ending iterate() {
    const uint64_t most = job_.max_iterations > 0 ? job_.max_iterations : kDefaultMostIterations;
    try {
      if (iterations_ > 0 && std::isnan(held_out_)) watch_held_out();  // The run that is resumed was stopped there.
      for (;;) {
        if (ending_ != kGoingOn) return ending_;
        if (best_.iteration > 0 && iterations_ - best_.iteration >= job_.patience) return MRF_ENDED_EARLY;
        if (iterations_ >= most) return MRF_ENDED_AT_LIMIT;
        context_.throw_if_stopped();
        ending_ = optimiser_.step().value_or(kGoingOn);
        ++iterations_;
        watch_held_out();
        if (report()) save_checkpoint();
      }
    } catch (const Error& error) {
      if (error.status() != MRF_STOPPED) throw;
      return MRF_ENDED_INTERRUPTED;
    }
  }

  void save_checkpoint() {
    Archive archive;
    transfer(archive);
    const mrf_status status = job_.listener->checkpoint(job_.listener, archive.saved().data(), archive.saved().size());
    if (status != MRF_OK) throw Error(status, "the checkpoint could not be saved");
  }

  void conclude(mrf_outcome& outcome) const {
    const bool go_back = best_.iteration > 0;
    const std::span<const double> weights = go_back ? best_.weights : optimiser_.weights();
    const Evaluation evaluation = go_back ? best_.evaluation : optimiser_.evaluation();
    std::copy(weights.begin(), weights.end(), outcome.weights);
    outcome.method = method_.name;
    outcome.iterations = iterations_;
    outcome.objective = evaluation.objective;
    outcome.log_likelihood = -evaluation.loss;
    outcome.held_out = go_back ? best_.held_out : held_out_;
    outcome.moment_gap = evaluation.loss_slope / total_weight_;
  }

 private:
  // Where the held-out fit was greatest. It is kept only for early stopping.
  struct Best {
    std::vector<double> weights;
    Evaluation evaluation;
    double held_out = -std::numeric_limits<double>::infinity();
    uint64_t iteration = 0;  // Zero while there is none.
  };

  void watch_held_out() {
    held_out_ = kUnknown;  // It stays so if the work is stopped on the way.
    if (!method_.held_out_fit) return;
    const std::span<const double> weights = optimiser_.weights();
    held_out_ = method_.held_out_fit(weights);
    if (job_.patience > 0 && held_out_ > best_.held_out) {
      best_ = {{weights.begin(), weights.end()}, optimiser_.evaluation(), held_out_, iterations_};
    }
  }

  // Returns whether the host asks for a checkpoint.
  bool report() const {
    const Evaluation evaluation = optimiser_.evaluation();
    const mrf_iteration iteration = {sizeof(mrf_iteration), iterations_, evaluation.objective,
                                     evaluation.slope / total_weight_, held_out_};
    return job_.listener->report(job_.listener, &iteration) != 0;
  }

  void transfer(Archive& archive) {
    if (const std::string name = transfer_heading(archive, method_.name); name != method_.name) {
      throw Error(MRF_INVALID, "the checkpoint was made by another method: " + name + ", and not " + method_.name);
    }
    double tolerance = job_.tolerance;
    archive(iterations_, ending_, tolerance, held_out_, best_.iteration, best_.held_out);
    Archive::require(ending_ == kGoingOn || ending_ == MRF_ENDED_CONVERGED || ending_ == MRF_ENDED_STALLED);
    if (tolerance != job_.tolerance) ending_ = kGoingOn;
    Archive::require(best_.iteration <= iterations_);
    archive.numbers(best_.weights, best_.iteration > 0 ? job_.features->weight_count : 0);
    best_.evaluation.transfer(archive);
    if (job_.patience == 0) best_ = {};
    optimiser_.transfer(archive);
  }

  Context context_;
  const plugin::Job& job_;
  const Method& method_;
  Optimiser& optimiser_;
  double total_weight_;
  uint64_t iterations_ = 0;
  mrf_ending ending_ = kGoingOn;  // The optimiser's.
  double held_out_ = kUnknown;
  Best best_;
};

}  // namespace

std::string method_to_resume(const plugin::Job& job) {
  Archive archive({job.resume, job.resume_length});
  return job.resume != nullptr ? transfer_heading(archive, "") : "";
}

void run_training_loop(Context context, const plugin::Job& job, const Method& method, std::vector<double> start,
                       mrf_outcome& outcome) {
  TrainingLoop loop(context, job, method);
  loop.begin(std::move(start));
  outcome.ending = loop.iterate();
  if (job.wants_checkpoints != 0) loop.save_checkpoint();
  loop.conclude(outcome);
}

}  // namespace mrf::core
