#include "host/files/output.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "host/files/input.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::files {
namespace {

namespace fs = std::filesystem;
using test::failure;
using test::ScratchFolder;
using testing::HasSubstr;

TEST(Output, WhatIsWrittenIsReadBack) {
  const ScratchFolder folder;
  std::mt19937 random(1);
  for (const size_t size : {0, 1, 65536, 300001}) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    for (const char* name : {"plain", "packed.GZ"}) {
      OutputFile file(folder / name);
      for (size_t at = 0; at < size; at += 1000) file.write(std::string_view(bytes).substr(at, 1000));
      file.commit();
      EXPECT_TRUE(read_file(folder / name) == bytes) << name << size;
    }
    EXPECT_TRUE(folder.read("packed.GZ").starts_with("\x1F\x8B"));
  }
}

TEST(Output, WithoutCommitTheOldFileStays) {
  const ScratchFolder folder;
  OutputFile(folder.write("kept", "old")).write(std::string(100000, 'x'));
  EXPECT_EQ(folder.read("kept"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Output, WhatAKilledWriterLeftIsRemoved) {
  const ScratchFolder folder;
  const auto left = folder.write(fmt::format(".mrf-{:016x}.part", fs::hash_value(fs::path("file"))), "old");
  write_file(folder / "file", "new");
  EXPECT_EQ(folder.read("file"), "new");
  EXPECT_FALSE(fs::exists(left));
}

TEST(Output, LinksAndPermissionsStay) {
  const ScratchFolder folder;
  const fs::perms secret = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("file", "old"), secret);
  fs::create_symlink("file", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(folder.read("file"), "new");
  EXPECT_EQ(fs::status(folder / "file").permissions(), secret);
}

TEST(Output, FailuresNameTheFile) {
  const ScratchFolder folder;
  EXPECT_THAT(failure([&] { check_writable(folder / "absent/m.uai"); }), HasSubstr("m.uai: there is no folder"));
  EXPECT_THAT(failure([&] { check_writable(folder.path()); }), HasSubstr("it is a folder"));
  EXPECT_THAT(failure([] { write_file("/dev/full", "x"); }), HasSubstr("/dev/full: No space left"));
}

}  // namespace
}  // namespace mrf::files
