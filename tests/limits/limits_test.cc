// The limits of docs/limits.md: past each, the status is MRF_TOO_LARGE, the message says why, and no great memory has
// been taken on the way.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "host/files/output.h"
#include "mrf/crf_formats.hpp"
#include "mrf/data_table.hpp"
#include "mrf/formats.hpp"
#include "mrf/mrf.hpp"
#include "tests/support/scratch_folder.h"

namespace mrf::test {
namespace {

using testing::HasSubstr;

// In each copy, {} is its number.
std::string numbered(size_t count, std::string_view pattern) {
  std::string text;
  for (size_t copy = 0; copy < count; ++copy) text += fmt::format(fmt::runtime(pattern), copy);
  return text;
}

Model variables(size_t count, uint32_t states) {
  Model model;
  while (count-- > 0) model.add_variable(states);
  return model;
}

class Limits : public testing::Test, protected ScratchFolder {
 protected:
  template <class Body>
  static std::string refusal(const Body& body) {
    const long before = peak_mebibytes();
    const mrf_status status = guard(body);
    EXPECT_EQ(status, MRF_TOO_LARGE);
    EXPECT_LT(peak_mebibytes() - before, 512);
    return status != MRF_OK ? mrf_last_error() : "(it succeeded)";
  }

  std::string model_refusal(const char* name, std::string_view text) const {
    return refusal([&] { read_model(write(name, text)); });
  }

  std::string crf_refusal(std::string_view text, const CrfFileOptions& options, const char* name = "data") const {
    return refusal([&] { CrfFile(write(name, text), options).read_all(); });
  }

  // Gzip members may follow one another, so a vast file is quick to make.
  std::string gzipped(std::string_view text, size_t copies = 1) const {
    files::write_file(*this / "member.gz", text);
    const std::string member = read("member.gz");
    std::string members;
    while (copies-- > 0) members += member;
    return members;
  }

 private:
  static long peak_mebibytes() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
  }
};

TEST_F(Limits, DeclaredSizes) {
  const std::array<const char*, 3> cases[] = {
      {"m.uai", "MARKOV 67108865", "variables is 67108865, over the limit of 67108864"},
      {"m.uai", "MARKOV 1 1048577", "states is 1048577, over the limit of 1048576"},
      {"m.uai", "MARKOV 0 268435457", "factors is 268435457, over the limit of 268435456"},
      {"m.uai", "MARKOV 1 2 1 257", "scope is 257, over the limit of 256"},
      {"m.uai", "MARKOV 2 16384 16385 1 2 0 1", "more than the limit of 268435456 entries"},
      {"m.fg", "268435457", "over the limit of 268435456"},
      {"m.fg", "1 257", "over the limit of 256"},
      {"m.fg", "1 1 0 1048577", "over the limit of 1048576"},
      {"m.fg", "1 2 0 1 8192 8193 0", "leave out more than the limit of 67108864"},
      {"m.bif", "variable A { type discrete [1048577]", "over the limit of 1048576"},
  };
  for (const auto& file : cases) {
    EXPECT_THAT(model_refusal(file[0], file[1]), testing::AllOf(HasSubstr("line 1: "), HasSubstr(file[2])));
  }
}

TEST_F(Limits, TotalsOfAModel) {
  EXPECT_THAT(model_refusal("m.uai", "MARKOV 257" + numbered(257, " 1048576")), HasSubstr("states in all"));
  const std::string bif = numbered(27, "variable v{} {{ type discrete [2] {{ a, b }}; }}\n");
  EXPECT_THAT(model_refusal("m.bif", bif + "probability (v26 |" + numbered(26, " v{}") + ") { default 1, 0; }"),
              HasSubstr("leave out more than the limit"));
}

TEST_F(Limits, TablesOfAJsonModel) {
  const auto factor_over = [&](size_t count, const std::string& table) {
    return model_refusal("m.json", R"({"weights": [{"name": "w"}], "variables": [)" +
                                       numbered(count, R"(,{{"name": {}, "states": [0, 1]}})").substr(1) +
                                       R"(], "factors": [{"scope": [)" + numbered(count, ",{}").substr(1) + "], " +
                                       table + "}]}");
  };
  EXPECT_THAT(factor_over(257, R"("values": [1])"), HasSubstr("variables in one scope"));
  EXPECT_THAT(factor_over(29, R"("values": [1])"), HasSubstr("entries in one table"));
  EXPECT_THAT(factor_over(28, R"("features": [{"weight": "w"}])"), HasSubstr("leave out more than the limit"));
}

TEST_F(Limits, AWordAndALine) {
  EXPECT_THAT(model_refusal("m.bif", "variable " + std::string(4097, 'x')), HasSubstr("limit of 4096 bytes"));
  EXPECT_THAT(refusal([&] { read_data_table(write("t.csv.gz", gzipped(std::string(1 << 20, 'x'), 3000))); }),
              HasSubstr("line 1: the line is longer than the limit of 64 MiB"));
}

TEST_F(Limits, AFileThatIsReadWhole) {
  std::filesystem::resize_file(write("m.mrf", ""), (size_t{2} << 30) + 1);
  EXPECT_THAT(refusal([&] { read_model(*this / "m.mrf"); }), HasSubstr("more than 2 GiB"));
}

TEST_F(Limits, AGzipBomb) {
  const std::string gigabytes = gzipped(std::string(1 << 20, ' '), 3000);
  for (const char* name : {"m.json.gz", "m.mrf.gz", "m.uai.gz"}) {
    EXPECT_THAT(model_refusal(name, gigabytes), HasSubstr("250 times as it is read; gunzip it first"));
  }
  EXPECT_THAT(refusal([&] { Crf::read(write("m.crf.gz", gigabytes)); }), HasSubstr("gunzip it first"));
}

TEST_F(Limits, ADataTable) {
  EXPECT_THAT(refusal([&] { read_data_table(write("t.csv", "a,b\n1,2\n" + std::string(1 << 20, ','))); }),
              HasSubstr("line 3: the row has more cells than the limit of 1048576"));
  EXPECT_EQ(read_data_table(write("t.csv", "id\n" + numbered(1000, "{}\n"))).model.graph().state_total(), 1000);
  EXPECT_THAT(refusal([&] { read_data_table(write("t.csv", "id\n" + numbered(1001, "{}\n"))); }),
              HasSubstr("line 1002, column \"id\": it has over 1000 different values"));
}

TEST_F(Limits, ANamedStructureAndAJoint) {
  const Host host;
  const auto fitting_pairs = [&](size_t count, uint32_t states) {
    return refusal([&] { fit(host, variables(count, states), {Assignment(count)}, {.structure = "pairs"}); });
  };
  EXPECT_THAT(fitting_pairs(5794, 1), HasSubstr("too many pairs"));
  EXPECT_THAT(fitting_pairs(13, 1000), HasSubstr("the limit is 67108864"));
  EXPECT_THAT(refusal([&] { host.open(variables(2, 16385)).joint({"0", "1"}); }), HasSubstr("the limit is 268435456"));
}

TEST_F(Limits, DataOfACrf) {
  EXPECT_THAT(crf_refusal(numbered(4097, "{}\tx\n"), {.format = "crfsuite"}), HasSubstr("4096 different labels"));
  EXPECT_THAT(refusal([] { CrfData(MRF_CRF_TABLE, Names(4097, "y")); }), HasSubstr("4096 targets"));
  EXPECT_THAT(crf_refusal(std::string(65, '['), {.format = "graphs"}), HasSubstr("nested deeper than the limit of 64"));
  const std::string endless = gzipped(numbered(1 << 16, "?\n"), 3000);
  EXPECT_THAT(crf_refusal(endless, {.template_path = write("template", "B")}, "data.gz"),
              HasSubstr("line 16777217: the sequence is longer than the limit"));
}

}  // namespace
}  // namespace mrf::test
