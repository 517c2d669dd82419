// The replies of an isolated plugin's worker, any of whose memory the plugin may have overwritten.
#include <bit>
#include <cmath>
#include <cstdlib>

#include "host/files/text.h"
#include "tests/fuzz/target.h"

namespace mrf::fuzz {
namespace {

// Enough of protobuf's encoding to write the seeds by the numbers in worker.proto. All fields are short.
template <class T>
std::string bytes_of(T value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return {bytes.begin(), bytes.end()};
}

std::string number(int field, char value) { return {static_cast<char>(field << 3), value}; }
std::string nested(int field, const std::string& bytes) {
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

std::string reals(int field, std::initializer_list<double> values) {
  std::string bytes;
  for (const double value : values) bytes += bytes_of(value);
  return nested(field, bytes);
}

std::string framed(const std::string& reply) { return "MRF1" + bytes_of(static_cast<uint32_t>(reply.size())) + reply; }

// A log message and progress come first.
Seeds replies(const std::string& last) {
  return {framed(last),
          framed(nested(1, number(1, 1) + nested(2, "hello"))) + framed(nested(2, nested(1, "stage"))) + framed(last)};
}

Model coin() {
  Model model;
  model.add_variable("side", 2);
  model.add_factor({"side"}, {1, 1});
  return model;
}

Session isolated_session() {
  static const Host with_mouthpiece = [] {
    Host made({.threads = 1});
    unsetenv("MOUTHPIECE_CALL");
    made.load_plugin(MRF_MOUTHPIECE);
    return made;
  }();
  return with_mouthpiece.open(coin(), {.name = "mouthpiece", .time_limit = 20, .isolate = true});
}

void speak(const char* call, const Path& file) {
  setenv("MOUTHPIECE_CALL", call, 1);
  setenv("MOUTHPIECE_FILE", file.c_str(), 1);
}

void require_distribution(std::span<const double> marginal, mrf_quality quality) {
  require(quality >= MRF_EXACT && quality <= MRF_UNCONVERGED, "the answer has a quality");
  require(std::isfinite(marginal[0]) && std::isfinite(marginal[1]), "a marginal is finite");
  require(quality == MRF_UNCONVERGED || std::abs(marginal[0] + marginal[1] - 1) < 0.01, "a marginal sums to 1");
}

void use_description(const Path& file) {
  speak("load", file);
  Host fresh({.threads = 1});
  fresh.load_plugin(MRF_MOUTHPIECE);
  for (const PluginInfo& plugin : fresh.plugins()) {
    require(!plugin.name().empty() && files::is_text(plugin.name()) && files::is_text(plugin.summary()),
            "a plugin has a name");
  }
}

void use_estimate(const Path& file) {
  const Session session = isolated_session();
  speak("estimate", file);
  const mrf_estimate cost = session.estimate({});
  require(cost.seconds >= 0 && cost.kind >= MRF_KIND_EXACT, "an estimate has a time and a kind");
}

void use_answer(const Path& file) {
  const Session session = isolated_session();
  speak("run", file);
  const Result result = session.run({.outputs = MRF_MARGINALS | MRF_BEST});
  require_distribution({result.answer().marginals, 2}, result.quality());
  require(result.answer().best[0] == 0 || result.answer().best[0] == 1, "the best assignment has a state");
}

void use_batch_answer(const Path& file) {
  const Session session = isolated_session();
  speak("run", file);
  const BatchResult result = session.infer_many({.row_count = 2});
  for (size_t row = 0; row < 2; ++row) require_distribution({result.answer().marginals + 2 * row, 2}, result.quality());
}

}  // namespace

std::vector<Target> worker_targets() {
  const auto target = [](const char* name, const std::string& reply, void (*use)(const Path&)) {
    return Target{name, [reply] { return replies(reply); }, use, true};
  };
  const std::string option = nested(5, number(1, 1) + nested(2, "depth") + nested(4, "3"));
  const std::string exact = number(3, MRF_EXACT);
  return {
      target("worker.load", nested(6, nested(2, "mouthpiece") + option + nested(6, MRF_INFERENCE_ID)), use_description),
      target("worker.estimate", nested(8, number(1, MRF_KIND_EXACT)), use_estimate),
      target("worker.run",
             nested(5, number(2, MRF_MARGINALS | MRF_BEST) + exact + reals(9, {0.5, 0.5}) + number(13, 0) +
                           reals(14, {0})),
             use_answer),
      target("worker.batch",
             nested(5, number(2, MRF_MARGINALS) + exact + reals(9, {0.5, 0.5, 0.5, 0.5})) + number(10, 0) +
                 number(10, 0) + reals(11, {0, 0}),
             use_batch_answer)};
}

}  // namespace mrf::fuzz
