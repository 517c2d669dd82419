#include "host/records/record_reader.h"

#include <gmock/gmock.h>

#include "host/records/spelling.h"
#include "tests/support/failure.h"
#include "tests/support/scratch_folder.h"

namespace mrf::records {
namespace {

using testing::HasSubstr;
using Cells = std::vector<std::vector<std::string>>;

// The header, and then the records.
Cells cells_of(std::string_view text, bool has_header = true) {
  const test::ScratchFolder folder;
  RecordReader reader(folder.write("t.csv", text), has_header);
  Cells all = {reader.header()};
  while (const auto record = reader.next()) all.emplace_back(record->begin(), record->end());
  return all;
}

std::string refusal(std::string_view text) {
  return test::failure([&] { cells_of(text); });
}

double number_in(std::string_view text) {
  const test::ScratchFolder folder;
  RecordReader reader(folder.write("t.csv", text));
  reader.next();
  return reader.number(reader.column("x"));
}

TEST(RecordReader, ReadsATableHoweverItWasSaved) {
  const Cells clean = {{"a", "b", "c"}, {"1", "", "x y"}, {"2", "?", "z"}};
  for (const char* text : {
           "a,b,c\n1,,x y\n2,?,z\n",
           "\xEF\xBB\xBF\"a\",\"b\",\"c\"\r\n1,\"\",\"x y\"\r\n2,?,z",
           "a;b;c\r1;;x y\r2;?;z\r",
           "a\tb\tc\n1\t\tx y\n2\t?\tz\n",
           "a|b|c\n1||x y\n2|?|z\n",
           "\n a , b , c \n\n1, , x y\n,,\n  \n2, ?, z\n\n",
           "a,b,c,\n1,,x y,\n2,?,z,,\n",
           "sep=;\na;b;c\n1;;x y\n2;?;z\n",
           "Survey\na,b,c\n1,,x y\n2,?,z\n",
           "Survey,,\n,,\na,b,c\n1,,x y\n2,?,z\n",
           "Survey, second wave\n\na,b,c\n1,,x y\n2,?,z\n",
       }) {
    EXPECT_EQ(cells_of(text), clean) << text;
  }
}

TEST(RecordReader, KeepsWhatIsQuoted) {
  EXPECT_EQ(cells_of("a;b\n\"1;\"\"2\"\"\";\"x\n\ny\"\n1,5;2,5\n"),
            (Cells{{"a", "b"}, {"1;\"2\"", "x\n\ny"}, {"1,5", "2,5"}}));
}

TEST(RecordReader, GivesBackAnyNameThatWasQuotedAndGuarded) {
  for (const std::string name : {"a,b", "a;b;c", "a|b", " a ", "a\tb", "a\r\nb", "\ra\n", "a\nb;c\nd;e\nf", "<b>"}) {
    const std::string cell = '"' + name + '"';
    EXPECT_EQ(cells_of("x\r\n" + cell + "\r\n" + cell), (Cells{{"x"}, {name}, {name}}));
    EXPECT_EQ(cells_of(cell + ";y\n1;" + cell + "\n"), (Cells{{name, "y"}, {"1", name}}));
  }
  EXPECT_EQ(cells_of(":,\" <\r;\",\"\r;\",\"\r\"\n"), (Cells{{":", " <\r;", "\r;", "\r"}}));
  EXPECT_EQ(cells_of("'=a,'b\n''@c,'-1\n"), (Cells{{"=a", "'b"}, {"'@c", "'-1"}}));
}

TEST(RecordReader, RespellsAColumnOnlyWhereThatIsCertain) {
  const test::ScratchFolder folder;
  RecordReader reader(folder.write("t.csv", "SIZE,Cafe\u0301,y,ab,AB\n"));
  reader.respell_header(std::vector<std::string>{"size", "size", "caf\u00e9", "y", "Y", "Ab"});
  EXPECT_THAT(reader.header(), testing::ElementsAre("size", "caf\u00e9", "y", "ab", "AB"));
}

TEST(RecordReader, DoubtsAPointThatMayGroupThousands) {
  const auto doubt = [](std::string_view text) {
    const test::ScratchFolder folder;
    RecordReader reader(folder.write("t.csv", text));
    while (reader.next()) reader.number(0);
    return reader.doubt_about_numbers().value_or("");
  };
  EXPECT_THAT(doubt("x;y\n1,5;a\n1.200;b\n"), HasSubstr("line 3, column \"x\": the point in \"1.200\""));
  EXPECT_EQ(doubt("x;y\n1.200;a\n0.998;b\n"), "");
  EXPECT_EQ(doubt("x,y\n1.200,a\n"), "");
}

TEST(Spelling, FindsNamesThatLookAlike) {
  const auto found = [](const std::vector<std::string>& names) { return lookalikes(names).value_or(""); };
  EXPECT_THAT(found({"caf\u00e9", "tea", "cafe\u0301"}), HasSubstr("(in another Unicode form)"));
  for (const char* twin : {"NO", "no.", " no", "no\u00a0", "n\u200bo", "\uff4e\uff4f", "1.0"}) {
    EXPECT_THAT(found({"no", "1", twin}), HasSubstr(twin));
  }
  EXPECT_EQ(found({"cafe", "caf\u00e9", "1", "-1", ".", ",", "\xFF"}), "");
}

TEST(RecordReader, ReadsOneColumnRowLabelsAndNoHeader) {
  EXPECT_EQ(cells_of("a\n1\n2|3\n4\n"), (Cells{{"a"}, {"1"}, {"2|3"}, {"4"}}));
  EXPECT_EQ(cells_of(",a\n0,x\n"), (Cells{{"", "a"}, {"0", "x"}}));
  EXPECT_EQ(cells_of("5,5\n6,7\n", false), (Cells{{"1", "2"}, {"5", "5"}, {"6", "7"}}));
}

TEST(RecordReader, NamesTheLineAndTheCause) {
  EXPECT_THAT(refusal("Title\n\na,b\n\"1\n\",2\n3,4\n5\n"),
              HasSubstr("t.csv, line 7: the row has 1 cell, and line 3 has 2"));
  EXPECT_THAT(refusal("a,b\n1,2,3\n4,5,6\n"), HasSubstr("line 2: the row has 3 cells"));
  EXPECT_THAT(refusal("a,b,a\n1,2,3\n"), HasSubstr("line 1: two columns are named \"a\""));
  EXPECT_THAT(refusal("a,,c\n1,2,3\n"), HasSubstr("column 2 has no name"));
  EXPECT_THAT(refusal("a,b\n1,2\n\"3,4\n5,6\n"), HasSubstr("line 3: a quotation mark is never closed"));
  EXPECT_THAT(refusal("a,b\n1,2\"\n"), HasSubstr("line 2: a quotation mark is out of place"));
  EXPECT_THAT(refusal("\n\n"), HasSubstr("t.csv: the file is empty"));
}

TEST(RecordReader, ReadsNumbers) {
  EXPECT_EQ(number_in("x,y\n+1.5e2,0\n"), 150);
  EXPECT_EQ(number_in("x;y\n1,250;0\n"), 1.25);
  EXPECT_THAT(test::failure([] { number_in("x\ty\n1,250\t0\n"); }), HasSubstr("decimals or thousands"));
  EXPECT_THAT(test::failure([] { number_in("x,y\nnan,0\n"); }),
              HasSubstr("line 2, column \"x\": \"nan\" is not a number"));
  EXPECT_THAT(test::failure([] { number_in("v,y\n1,0\n"); }), HasSubstr("no column \"x\"; the header has v, y"));
}

}  // namespace
}  // namespace mrf::records
