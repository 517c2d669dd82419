// A host with a stranger's plugin, and threads that keep a session busy.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <filesystem>
#include <latch>
#include <thread>

#include "mrf/mrf.hpp"
#include "tests/host/runtime/models.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::test {

using ::testing::AllOf;
using ::testing::HasSubstr;

inline Result expect_right_answer(const Session& session) {
  Result result = session.infer({{"Wet", "yes"}});
  EXPECT_NEAR(result.marginal("Rain", "yes"), 2.0 / 3, 1e-12);
  EXPECT_NEAR(result.log_z(), std::log(0.24), 1e-12);
  return result;
}

inline double diagnostic(const Result& result, std::string_view name) {
  for (const auto& [key, value] : result.diagnostics()) {
    if (key == name) return value;
  }
  return NAN;
}

inline std::filesystem::path built(const std::string& name) { return MRF_FAULTS_DIR "/" + name + ".so"; }

inline size_t open_descriptors(const std::string& process = "self") {
  return std::distance(std::filesystem::directory_iterator("/proc/" + process + "/fd"), {});
}

class Stranger : public ::testing::Test {
 protected:
  Stranger() {
    install("faulty");
    host.load_plugin(file);
  }

  // In place, as `cp` does.
  void install(const std::string& build) const {
    std::filesystem::copy_file(built(build), file, std::filesystem::copy_options::overwrite_existing);
  }

  ScratchFolder folder;
  std::filesystem::path file = folder / "mine.so";
  Host host;
  Model model = rain();
};

// While it exists, its threads query the session, and every answer must be right.
class Load {
 public:
  explicit Load(const Session& session, int threads = 3) {
    while (threads-- > 0) {
      threads_.emplace_back([this, &session](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::microseconds(20))) {
          EXPECT_EQ(failure([&] { expect_right_answer(session); }), "(it succeeded)");
          ++answers_;
        }
      });
    }
  }

  void await_an_answer() const {
    for (const uint64_t seen = answers_; answers_ == seen;) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }

 private:
  std::atomic<uint64_t> answers_ = 0;
  std::vector<std::jthread> threads_;
};

// A query with seed 1, on a thread of its own, to a backend that then reports progress and waits or hangs.
class StuckQuery {
 public:
  explicit StuckQuery(const Session& session)
      : thread_([this, &session] {
          const Monitor monitor = {[this](std::string_view, double) { begun_.count_down(); },
                                   [this] { return cancelled_.load(); }};
          message_ = failure([&] { session.run({.seed = 1, .monitor = monitor}); });
        }) {
    begun_.wait();
  }

  // Returns how it failed.
  std::string cancel() {
    cancelled_ = true;
    thread_.join();
    return message_;
  }

 private:
  std::latch begun_{1};
  std::atomic<bool> cancelled_ = false;
  std::string message_;
  std::jthread thread_;
};

}  // namespace mrf::test
