#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cmath>
#include <mrf/mrf.hpp>

#include "mrfkit/model.pb.h"

int main() {
  constexpr int kVariables = 20;  // Enough that enumeration uses its threads.
  mrf::Model model;
  for (int variable = 0; variable < kVariables; ++variable) {
    model.add_variable(std::to_string(variable), 2);
    if (variable > 0) model.add_factor({std::to_string(variable - 1), std::to_string(variable)}, {2, 1, 1, 2});
  }

  mrfkit::Model message;
  if (!message.ParseFromString(model.to_bytes()) || message.variables_size() != kVariables) return 1;

  const mrf::Session session =
      mrf::Host({.threads = 2}).open(mrf::Model::from_bytes(message.SerializeAsString()), "enumeration");
  const double log_z = std::log(2) + (kVariables - 1) * std::log(3);
  std::atomic<int> right = 0;
  tbb::task_arena(2).execute(
      [&] { tbb::parallel_for(0, 32, [&](int) { right += std::abs(session.log_z() - log_z) < 1e-9; }); });
  return right == 32 ? 0 : 2;
}
