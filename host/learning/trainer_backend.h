// The user's choice of backend behind the inference interface, as it is handed to a trainer.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "core/execution/digest.h"
#include "host/runtime/session/backend.h"

namespace mrf::runtime {

// Its `estimate` ignores the problem's options, and refuses what is over the problem's budget. It can always save and
// load a state, if only as no bytes, from which a state begins afresh.
class TrainerBackend : private mrf_inference {
 public:
  explicit TrainerBackend(Backend backend);
  TrainerBackend(const TrainerBackend&) = delete;

  const mrf_inference* get() const { return this; }

  // The plugins that have had a program compiled, in the order of their first and with commas between them.
  std::string used() const;

 private:
  struct ProgramHandle;
  struct StateHandle;

  Backend backend_;
  mutable std::mutex mutex_;
  mutable core::Digest used_;
};

}  // namespace mrf::runtime
