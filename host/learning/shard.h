// Some examples, kept ready to give their part of a loss.
#pragma once

#include "core/training/likelihood.h"
#include "host/learning/train.h"
#include "host/learning/trainer_backend.h"
#include "mrf/shard.h"

namespace mrf::runtime {

// As a literal. Throws for one that cannot be summed over shards.
const char* method_named(const char* name);

struct ShardSource {
  enum Part { kWhole, kRowsAlone, kZAlone };  // Z is a blank row, negated.

  mrf_training_data data;
  std::shared_ptr<const void> owner = {};  // Of what that points to.
  std::vector<uint32_t> numbers = {};      // Of its weights in the whole. None: it has all.
  Part part = kWhole;
};

class Shard {
 public:
  Shard(std::shared_ptr<const Host> host, ShardSource source, const mrf_shard_options* options);
  Shard(const Shard&) = delete;

  const mrf_shard_facts& facts() const { return facts_; }
  const plugin::Job& job() const { return job_; }
  const char* backends() { return (backends_ = backend_.used()).c_str(); }

  void sum(const double* weights, mrf_sums& sums);
  void descend(const mrf_descent& descent, double* weights);

 private:
  void plan();
  void sum_products(std::span<const double> weights, const mrf_sums& sums);

  std::shared_ptr<const Host> host_;
  ShardSource source_;
  TrainingRun run_;
  TrainerBackend backend_;
  Notes unheard_;
  CallContext noting_;
  core::TrainingJob job_;
  std::unique_ptr<core::Loss> loss_;        // Null if there are no rows.
  core::Likelihood* likelihood_ = nullptr;  // The same, unless it is the pseudo-likelihood.
  bool is_held_out_ = false;
  std::string_view method_;
  mrf_shard_facts facts_ = sized<mrf_shard_facts>();
  std::string backends_;
};

}  // namespace mrf::runtime

struct mrf_shard : mrf::runtime::Shard {
  using Shard::Shard;
};
