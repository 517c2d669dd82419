// In the call that MOUTHPIECE_CALL names, it writes the file MOUTHPIECE_FILE to its worker's socket, and ends the
// worker. So the host takes those bytes for the reply.
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

#include "mrf/plugin.hpp"

namespace {

constexpr int kWorkerSocket = 3;

void speak_in(std::string_view call) {
  const char* chosen = std::getenv("MOUTHPIECE_CALL");
  if (chosen == nullptr || chosen != call) return;
  std::ifstream file(std::getenv("MOUTHPIECE_FILE"), std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  _exit(write(kWorkerSocket, bytes.data(), bytes.size()) < 0 ? 1 : 0);
}

struct Mouthpiece {
  static constexpr const char* kName = "mouthpiece";
  static constexpr const char* kVersion = "1";
  static constexpr const char* kSummary = "Speaks for its worker";

  struct State {};

  Mouthpiece(const mrf::plugin::Problem& /*problem*/, mrf::plugin::Context /*context*/) { speak_in("estimate"); }

  static mrf_estimate estimate() { return {.size = sizeof(mrf_estimate), .kind = MRF_KIND_EXACT}; }
  static State new_state(mrf::plugin::Context /*context*/) { return {}; }

  static void run(mrf::plugin::Context /*context*/, State& /*state*/, const mrf_query& /*query*/,
                  mrf_answer& /*answer*/) {
    speak_in("run");
  }
};

}  // namespace

const mrf_plugin* mrf_plugin_entry() {
  speak_in("load");
  return mrf::plugin::entry<Mouthpiece>();
}
