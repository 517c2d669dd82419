// mrf_fuzz --target=NAME [FLAG...] [FILE...] is libFuzzer on one reader; with no target, it lists them. Unless files
// or folders are given, it starts from the target's seeds.
#include <fmt/format.h>

#include <optional>

#include "tests/fuzz/target.h"

namespace mrf::fuzz {
namespace {

std::optional<Target> chosen;

void choose_target(const std::vector<char*>& arguments) {
  std::string names;
  for (const auto& targets : {model_targets(), table_targets(), crf_targets(), worker_targets()}) {
    for (const Target& target : targets) {
      names += target.name + ' ';
      if (std::ranges::count(arguments, "--target=" + target.name) > 0) chosen = target;
    }
  }
  if (chosen) return;
  fmt::print("{}\n", names);
  std::exit(arguments.size() == 1 ? 0 : 2);
}

std::string folder_of_seeds() {
  std::filesystem::create_directory(scratch() / "seeds");
  const Seeds seeds = chosen->seeds();
  for (size_t seed = 0; seed < seeds.size(); ++seed) {
    // A seed that is refused would leave all that follows the reader untried.
    surely([&] { chosen->read_and_use(scratch().write(chosen->name, seeds[seed])); });
    scratch().write(fmt::format("seeds/{}", seed), seeds[seed]);
  }
  return scratch() / "seeds";
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  static std::vector<char*> arguments(*words, *words + *count);
  choose_target(arguments);
  if (std::all_of(arguments.begin() + 1, arguments.end(), [](const char* word) { return *word == '-'; })) {
    static std::string folder = folder_of_seeds();
    arguments.push_back(folder.data());
  }
  *count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  *words = arguments.data();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, size_t length) {
  try {
    chosen->read_and_use(scratch().write(chosen->name, {bytes, length}));
  } catch (const Error& error) {
    // MRF_FAILED is what a stray exception, or a plugin's answer with NaN, turns into.
    require(chosen->may_fail || error.status() != MRF_FAILED, std::string("the input is blamed: ") + error.what());
  }
  return 0;
}

}  // namespace mrf::fuzz
