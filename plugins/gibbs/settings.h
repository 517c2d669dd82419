// The plugin's options.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "mrf/plugin/options.hpp"

namespace mrf::gibbs {

// A chain's visits to a state are counted in 32 bits.
inline constexpr uint64_t kMostSweeps = 4'000'000'000;
inline constexpr uint32_t kMostChains = 65536;
inline constexpr uint32_t kMostThin = 1'000'000;
inline constexpr uint32_t kMostTemperatures = 64;

inline constexpr std::array kDeclaredOptions = {
    plugin::integer_option("chains", nullptr, 1, kMostChains, "Independent chains; by default 32, or 8 with blocks"),
    plugin::integer_option("sweeps", nullptr, 1, kMostSweeps,
                           "Kept sweeps of each chain; by default as many as `max_standard_error` needs"),
    plugin::integer_option("burn_in", nullptr, 0, kMostSweeps,
                           "Sweeps discarded at the start; by default until the chains agree"),
    plugin::integer_option("thin", nullptr, 1, kMostThin,
                           "Keep one sweep in this many; by default 1, or for samples the autocorrelation time"),
    plugin::real_option("max_standard_error", nullptr, 1e-9, 1e9,
                        "The standard error to reach; by default 0.003 in a probability, and 0.02 in log Z"),
    plugin::flag_option("plain", "false", "Update one variable at a time, with no blocks and no tempering"),
    plugin::integer_option("block_entries", "64", 1, 65536, "The size of the tables that drawing a block may build"),
    plugin::integer_option("max_temperatures", "64", 1, kMostTemperatures,
                           "The most temperatures for each chain; 1 turns tempering off"),
};

struct Settings {
  explicit Settings(const mrf_value* values)
      : chains(given(values[0])),
        sweeps(given(values[1])),
        burn_in(given(values[2])),
        thin(given(values[3])),
        probability_error(values[4].text != nullptr ? values[4].number : 0.003),
        log_z_error(values[4].text != nullptr ? values[4].number : 0.02),
        plain(values[5].number != 0),
        block_entries(static_cast<uint32_t>(values[6].number)),
        max_temperatures(static_cast<uint32_t>(values[7].number)) {}

  std::optional<uint64_t> chains;
  std::optional<uint64_t> sweeps;
  std::optional<uint64_t> burn_in;
  std::optional<uint64_t> thin;
  double probability_error;  // The standard errors to reach.
  double log_z_error;
  bool plain;
  uint32_t block_entries;
  uint32_t max_temperatures;

 private:
  static std::optional<uint64_t> given(const mrf_value& value) {
    if (value.text == nullptr) return std::nullopt;
    return static_cast<uint64_t>(value.number);
  }
};

}  // namespace mrf::gibbs
