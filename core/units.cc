#include "core/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

namespace mrf::core {
namespace {

struct Unit {
  double size;
  const char* name;
};

// In the largest unit that leaves at least 1, to three digits.
std::string say(double amount, std::initializer_list<Unit> units, bool rounds_up = false) {
  Unit chosen = *units.begin();
  for (const Unit& unit : units) {
    if (amount >= unit.size) chosen = unit;
  }
  double count = amount / chosen.size;
  if (!(count < 1e200)) return std::string("over 1e+200 ") + chosen.name;
  std::array<char, 32> digits{};
  const int precision = count >= 999 && count < 1e4 ? 4 : 3;
  if (rounds_up && count >= 1) {
    const double step = std::pow(10, std::floor(std::log10(count)) + 1 - precision);
    count = std::ceil(count / step * (1 - 1e-12)) * step;
  }
  char* end = std::to_chars(digits.begin(), digits.end(), count, std::chars_format::general, precision).ptr;
  return std::string(digits.data(), end) + ' ' + chosen.name;
}

constexpr std::initializer_list<Unit> kByteUnits = {
    {1, "bytes"}, {0x1p10, "KiB"}, {0x1p20, "MiB"}, {0x1p30, "GiB"}, {0x1p40, "TiB"}};

}  // namespace

std::string say_bytes(double bytes) { return say(bytes, kByteUnits); }

std::string say_bytes_needed(double bytes) { return say(bytes, kByteUnits, true); }

std::string say_time_limit(double seconds) {
  std::array<char, 32> digits{};
  return std::string(digits.data(),
                     std::to_chars(digits.begin(), digits.end(), seconds, std::chars_format::general, 6).ptr) +
         " s";
}

std::string say_seconds(double seconds) {
  return say(seconds,
             {{1e-6, "µs"}, {1e-3, "ms"}, {1, "s"}, {60, "min"}, {3600, "h"}, {86400, "days"}, {31557600, "years"}});
}

}  // namespace mrf::core
