// A tour of the C++ API, on a model of rain and wet grass.
#include <atomic>
#include <future>
#include <iostream>
#include <mrf/formats.hpp>
#include <mrf/mrf.hpp>

namespace {

mrf::Model make_model() {
  mrf::Model model;
  model.add_variable("Rain", {"no", "yes"});
  model.add_variable("Wet", {"no", "yes"});
  model.add_factor({"Rain"}, {0.8, 0.2});
  model.add_factor({"Rain", "Wet"}, {0.9, 0.1, 0.2, 0.8});
  return model;
}

void first_query(const mrf::Model& model) {
  const mrf::Host host;
  const mrf::Session session = host.open(model);
  std::cout << "P(rain | wet) = " << session.infer({{"Wet", "yes"}}).marginal("Rain", "yes") << '\n';
}

void other_queries(const mrf::Session& session) {
  std::cout << "log P(wet) = " << session.log_z({{"Wet", "yes"}}) - session.log_z() << '\n';
  std::cout << "likeliest, if wet: Rain = " << session.best({{"Wet", "yes"}}).best_state("Rain") << '\n';
  std::cout << "P(no rain, not wet) = " << session.joint({"Rain", "Wet"}).joint()[0] << '\n';
  std::cout << session.sample(1000).sample_count() << " samples\n";
}

void many_rows(const mrf::Session& session) {
  const std::vector<int32_t> days = {MRF_UNOBSERVED, 1, MRF_UNOBSERVED, 0};  // Wet, and then dry.
  const mrf::BatchResult result = session.infer_many({.evidence = days});
  std::cout << "P(rain | dry) = " << result.marginal(1, "Rain", "yes") << '\n';
}

void swap_while_querying(mrf::Session& session) {
  auto elsewhere = std::async(std::launch::async, [&] { return session.infer().marginal("Wet", "yes"); });
  session.use("gibbs", {{"chains", 8}});
  const mrf::Result result = session.infer();
  std::cout << result.backend() << ": " << result.marginal("Wet", "yes") << ", elsewhere " << elsewhere.get() << '\n';
}

void watch_and_cancel(const mrf::Host& host, const mrf::Model& model) {
  const mrf::Session session =
      host.open(model, {.name = "gibbs", .settings = {{"sweeps", 1e9}}, .memory_limit = 1 << 30, .time_limit = 3600});
  std::atomic<bool> cancelled = false;
  const mrf::Monitor monitor = {
      .progress = [&](std::string_view /*stage*/, double /*fraction*/) { cancelled = true; },
      .cancelled = [&] { return cancelled.load(); },
  };
  try {
    const mrf::Result result = session.run({.monitor = monitor});
    if (result.quality() == MRF_UNCONVERGED) std::cout << "stopped early: " << result.warnings().front() << '\n';
  } catch (const mrf::Error& error) {
    if (error.status() != MRF_STOPPED) throw;
    std::cout << "stopped early, with no answer\n";
  }
}

}  // namespace

int main() try {
  first_query(make_model());

  mrf::write_model(make_model(), "rain.json");
  const mrf::Model model = mrf::read_model("rain.json");

  const auto log = [](mrf_log_level level, std::string_view message) {
    if (level >= MRF_LOG_WARNING) std::cerr << message << '\n';
  };
  const mrf::Host host({.threads = 2, .log = log});
  mrf::Session session = host.open(model, "junction_tree");

  other_queries(session);
  many_rows(session);
  swap_while_querying(session);
  watch_and_cancel(host, model);
} catch (const mrf::Error& error) {
  std::cerr << "rain: " << error.what() << '\n';
  return 1;
}
