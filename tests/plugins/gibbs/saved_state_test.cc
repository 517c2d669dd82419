#include <gmock/gmock.h>

#include <boost/algorithm/hex.hpp>
#include <boost/crc.hpp>
#include <cstring>
#include <iterator>

#include "tests/plugins/gibbs/models.h"
#include "tests/support/driver.h"

namespace mrf::test {
namespace {

using Bytes = std::vector<uint8_t>;

Case wide_pair() {
  Case model({2, 300});
  model.add_factor({0}, {1, 3});
  model.add_factor({0, 1}, std::vector<double>(600, 1));
  return model;
}

// Three chains of wide_pair() at two temperatures, of which the second gives the next sample. These bytes never change.
Bytes version_1() {
  Bytes bytes;
  boost::algorithm::unhex(
      "0100000039f94174"
      "0100000000000000020000000000000003000000000000000400000000000000"
      "07000000000000000100000000000000"
      "02000000010000000300000001"
      "0200000000000000000000000000f03f000000000000d03f"
      "0005000000012b0100000002010000"
      "010100000000020000000103000000"
      "6e631e2f",
      std::back_inserter(bytes));
  return bytes;
}

Question next_samples(uint64_t count, double chains) {
  return {.outputs = MRF_SAMPLES, .sample_count = count, .continues = true, .options = {{"chains", chains}}};
}

Bytes with_right_checksum(Bytes bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size() - 4);
  const uint32_t sum = crc.checksum();
  std::memcpy(&bytes[bytes.size() - 4], &sum, 4);
  return bytes;
}

TEST(SavedStates, ALoadedOneGoesOnAsTheSavedOneDoes) {
  for (const Case& model : lanes_blocks_and_tempering()) {
    const Question question{.outputs = MRF_MARGINALS | MRF_SAMPLES,
                            .sample_count = 5,
                            .continues = true,
                            .options = {{"sweeps", 100}, {"chains", 9}}};
    Driver saved("gibbs", model, question);
    Driver loaded("gibbs", model, question);
    loaded.load_state(saved.save_state());
    saved.run();
    loaded.load_state(saved.save_state());
    const Reply first = saved.run();
    const Reply second = loaded.run();
    EXPECT_EQ(first.marginals, second.marginals);
    EXPECT_EQ(first.samples, second.samples);
  }
}

TEST(SavedStates, Version1Opens) {
  Driver driver("gibbs", wide_pair(), next_samples(2, 3));
  driver.load_state(version_1());
  EXPECT_EQ(driver.save_state(), version_1());
  EXPECT_THAT(driver.run().samples, testing::ElementsAre(1, 299, 0, 258));
}

TEST(SavedStates, TheyFitOtherNumbersOfChainsAndTemperatures) {
  Question question = next_samples(4, 5);
  question.options["max_temperatures"] = 1;
  Driver driver("gibbs", wide_pair(), question);
  driver.load_state(version_1());
  EXPECT_THAT(driver.run().samples, testing::ElementsAre(1, 299, 0, 258, 0, 5, 1, 299));
}

TEST(SavedStates, OtherBytesAreRefused) {
  EXPECT_EQ(status_of([] { Driver("gibbs", parity(), next_samples(1, 3)).load_state(version_1()); }), MRF_INVALID);
  Driver driver("gibbs", wide_pair(), next_samples(1, 3));
  for (size_t position = 0; position < version_1().size(); ++position) {
    Bytes bytes = version_1();
    bytes[position] ^= 64;
    EXPECT_EQ(status_of([&] { driver.load_state(bytes); }), MRF_INVALID);
    bytes.resize(position);
    EXPECT_EQ(status_of([&] { driver.load_state(position < 4 ? bytes : with_right_checksum(bytes)); }), MRF_INVALID);
  }
  Bytes later = version_1();
  later[0] = 2;
  EXPECT_THAT([&] { driver.load_state(with_right_checksum(later)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("later release")));
  EXPECT_EQ(status_of([&] { driver.run(); }), MRF_OK);
}

TEST(SavedStates, AnyThatIsAcceptedCanBeRun) {
  Question question = next_samples(4, 3);
  question.options.insert({{"sweeps", 2}, {"burn_in", 0}});
  Driver driver("gibbs", wide_pair(), question);
  for (size_t position = 0; position < version_1().size(); ++position) {
    Bytes bytes = version_1();
    bytes[position] ^= position % 2 == 0 ? 0xf0 : 0x03;
    ASSERT_THAT(status_of([&] { driver.load_state(with_right_checksum(bytes)); }), testing::AnyOf(MRF_OK, MRF_INVALID));
    const std::vector<int32_t> samples = driver.run().samples;
    for (size_t i = 0; i < samples.size(); ++i) ASSERT_LT(static_cast<uint32_t>(samples[i]), i % 2 == 0 ? 2 : 300);
  }
}

}  // namespace
}  // namespace mrf::test
