#include "host/files/input.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "host/files/output.h"
#include "host/files/text.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::files {
namespace {

using test::failure;
using test::ScratchFolder;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> lines_of(const std::filesystem::path& path) {
  std::vector<std::string> lines;
  LineReader reader(path);
  while (const auto line = reader.next()) {
    lines.emplace_back(*line);
    EXPECT_EQ(reader.line_number(), lines.size());
  }
  return lines;
}

TEST(Input, ExtensionIgnoresCaseAndGzip) {
  EXPECT_EQ(format_extension("a.b/Grid.UAI.Gz"), ".uai");
  EXPECT_EQ(format_extension("model.json"), ".json");
  EXPECT_EQ(format_extension("a.b/model.gz"), "");
}

TEST(Input, FailuresNameTheFile) {
  const ScratchFolder folder;
  EXPECT_THAT(failure([&] { read_file(folder / "absent.uai"); }), HasSubstr("absent.uai: No such file"));
  EXPECT_THAT(failure([&] { read_file(folder.path()); }), HasSubstr("it is a folder"));
  EXPECT_THAT(failure([&] { read_file(folder.write("plain.gz", "text")); }), HasSubstr("not in gzip format"));
  EXPECT_THAT(failure([&] { read_text(folder.write("wide", "\xFF\xFEx")); }), HasSubstr("wide is in UTF-16"));
}

TEST(Input, GzipCutOffAnywhereIsRefused) {
  const ScratchFolder folder;
  write_file(folder / "whole.gz", "MARKOV 2 2 2 1 2 0 1 4 1 2 3 4");
  const std::string whole = folder.read("whole.gz");
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_THAT(failure([&] { read_file(folder.write("cut.gz", whole.substr(0, length))); }), HasSubstr("cut off"))
        << length;
  }
}

TEST(Input, GzipMembersAreJoined) {
  const ScratchFolder folder;
  write_file(folder / "one.gz", "ab");
  EXPECT_EQ(read_file(folder.write("two.gz", folder.read("one.gz") + folder.read("one.gz"))), "abab");
}

TEST(Input, LinesEndInAnyWay) {
  const ScratchFolder folder;
  EXPECT_THAT(lines_of(folder.write("t", "\xEF\xBB\xBFu\r\n\nv\rw")), ElementsAre("u", "", "v", "w"));
  EXPECT_THAT(lines_of(folder.write("t", "u\n")), ElementsAre("u"));
  EXPECT_THAT(lines_of(folder.write("t", "")), ElementsAre());
}

TEST(Input, LinesSpanChunks) {
  const ScratchFolder folder;
  for (const size_t length : {65534, 65535, 65536, 200000}) {
    const std::string line(length, 'x');
    write_file(folder / "t.gz", line + "\r\nend\r\n");
    EXPECT_THAT(lines_of(folder / "t.gz"), ElementsAre(line, "end"));
  }
}

TEST(Input, LineEndIsKnownEvenAcrossChunks) {
  const ScratchFolder folder;
  for (const size_t length : {0, 65534, 65535, 65536}) {
    LineReader reader(folder.write("t", std::string(length, 'x') + "\r\n\r\r\n\nlast"));
    std::vector<std::string_view> ends;
    while (reader.next()) ends.push_back(reader.line_end());
    EXPECT_THAT(ends, ElementsAre("\r\n", "\r", "\r\n", "\n", "\n"));
  }
}

TEST(Input, ALineComesOutOfAPipeThatIsStillOpen) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  LineReader reader("/dev/fd/" + std::to_string(ends[0]));
  for (const std::string_view sent : {"\xEF\xBB\xBFu\n", "u\r\n"}) {
    ASSERT_EQ(::write(ends[1], sent.data(), sent.size()), std::ssize(sent));
    EXPECT_EQ(reader.next(), "u");
  }
  for (const int end : ends) ::close(end);
  EXPECT_FALSE(reader.next());
}

TEST(Text, ExcerptIsOneShortLineOfUtf8) {
  EXPECT_EQ(excerpt("caf\xC3\xA9\n\xFF"), "caf\xC3\xA9??");
  std::string word = "x";
  for (int i = 0; i < 100; ++i) word += "\xC3\xA9";
  EXPECT_EQ(excerpt(word), word.substr(0, 61) + "...");
}

TEST(Text, NumberIsWholeAndFinite) {
  EXPECT_EQ(parse_number("+1,5e1", ','), 15);
  for (const char* text : {"", "+", "+-1", "1 ", "1,5", "nan", "inf", "1e999"})
    EXPECT_FALSE(parse_number(text)) << text;
}

}  // namespace
}  // namespace mrf::files
