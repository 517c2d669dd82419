#include <sys/stat.h>

#include <fstream>

#include "tests/host/swapping/stranger.h"

namespace mrf::test {
namespace {

using Loading = Stranger;

std::vector<std::string> warnings_with_search_path(const std::string& path, std::vector<std::string>& names) {
  std::vector<std::string> warnings;
  setenv("MRF_PLUGIN_PATH", path.c_str(), 1);
  const Host host({.log = [&](mrf_log_level, std::string_view message) { warnings.emplace_back(message); }});
  unsetenv("MRF_PLUGIN_PATH");
  for (const PluginInfo& plugin : host.plugins()) names.emplace_back(plugin.name());
  return warnings;
}

size_t mappings_of(const std::string& name) {
  size_t count = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) count += line.find(name) != line.npos;
  return count;
}

TEST_F(Loading, ABadFileIsNamedWithTheReason) {
  ASSERT_EQ(mkfifo((folder / "pipe.so").c_str(), 0600), 0);
  const std::string whole = folder.read("mine.so");
  const std::pair<std::filesystem::path, const char*> cases[] = {
      {folder / "absent.so", "No such file"},
      {folder.path(), "not a regular file"},
      {folder / "pipe.so", "not a regular file"},
      {folder.write("empty.so", ""), "too short"},
      {folder.write("text.so", std::string(999, 'x')), "invalid ELF header"},
      {folder.write("half.so", whole.substr(0, 5000)), "cut short"},
      {folder.write("nearly.so", whole.substr(0, whole.size() - 1)), "cut short"},
      {built("faulty_no_entry"), "does not export mrf_plugin_entry"},
      {built("faulty_missing_symbol"), "undefined symbol: faulty_neighbour"},
      {built("faulty_aborts"), "crashed (Aborted)"},
      {built("faulty_bad_default"), "unheard_of"},
      {built("faulty"), "repeats the name \"faulty\""},
  };
  const size_t descriptors = open_descriptors();
  for (const auto& bad : cases) {
    EXPECT_THAT(failure([&] { host.load_plugin(bad.first); }), AllOf(HasSubstr(bad.first), HasSubstr(bad.second)));
  }
  EXPECT_EQ(open_descriptors(), descriptors);
  expect_right_answer(host.open(model, "faulty"));
}

TEST_F(Loading, OneThatHangsIsGivenUp) {
  EXPECT_THAT(failure([&] { Host({.load_time_limit = 0.05}).load_plugin(built("faulty_hangs")); }),
              AllOf(HasSubstr("faulty_hangs.so"), HasSubstr("did not load within 50 ms")));
}

TEST_F(Loading, TheSameFileAgainChangesNothingAndACopyRepeatsTheName) {
  const PluginInfo bundled = host.plugin("enumeration");
  std::filesystem::create_symlink(file, folder / "link.so");
  EXPECT_EQ(host.load_plugin(folder / "link.so").path(), file);
  EXPECT_EQ(host.load_plugin(bundled.path()).entry(), bundled.entry());
  std::filesystem::copy_file(bundled.path(), folder / "copy.so");
  EXPECT_THAT(failure([&] { host.load_plugin(folder / "copy.so"); }), HasSubstr("repeats the name \"enumeration\""));
}

TEST_F(Loading, ASearchFolderSkipsWhatIsBad) {
  std::filesystem::copy_file(built("faulty_aborts"), folder / "bad.so");
  std::vector<std::string> names;
  EXPECT_THAT(warnings_with_search_path(folder.path().string() + ":" + built("faulty_with_neighbour").string(), names),
              ::testing::ElementsAre(AllOf(HasSubstr("skipped"), HasSubstr("bad.so"))));
  EXPECT_THAT(names, ::testing::IsSupersetOf({"enumeration", "faulty", "with_neighbour"}));
}

TEST_F(Loading, TheCurrentFolderIsNeverSearched) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  std::vector<std::string> names;
  warnings_with_search_path("::", names);
  std::filesystem::current_path(before);
  EXPECT_THAT(names, ::testing::Not(::testing::Contains("faulty")));
}

TEST_F(Loading, WritingOverALoadedPluginHarmsNothing) {
  const Session session = host.open(model, "faulty");
  expect_right_answer(session);
  folder.write("mine.so", "");
  expect_right_answer(session);
  expect_right_answer(host.open(model, {.name = "faulty", .isolate = true}));
}

TEST_F(Loading, APluginFindsTheLibrariesBesideIt) {
  host.load_plugin(built("faulty_with_neighbour"));
  for (const bool isolate : {true, false}) {
    expect_right_answer(host.open(model, {.name = "with_neighbour", .isolate = isolate}));
  }
}

TEST_F(Loading, OneThatIsOnlyUsedIsolatedNeverEntersTheProcess) {
  const size_t before = mappings_of("mine.so");
  const PluginInfo info = host.plugin("faulty");
  EXPECT_TRUE(info.provides(MRF_INFERENCE_ID));
  EXPECT_FALSE(info.provides(MRF_TRAINING_ID));
  EXPECT_STREQ(info.options().at(1).default_value, "run");
  EXPECT_EQ(info.options().at(2).default_value, nullptr);
  expect_right_answer(host.open(model, {.name = "faulty", .isolate = true}));
  EXPECT_EQ(mappings_of("mine.so"), before);
  EXPECT_STREQ(info.entry()->name, "faulty");
  EXPECT_GT(mappings_of("mine.so"), before);
}

}  // namespace
}  // namespace mrf::test
