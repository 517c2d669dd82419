// Names and figures as a person reads them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mrf::cli {

// The bytes in the first character, or 0 if the text does not begin with valid UTF-8.
size_t character_length(std::string_view text);

// So that a name cannot steer a terminal or break a line: a control character, unless it is among `kept`, becomes its
// symbol, such as ␊ or ␛. What has no symbol, or is not UTF-8, becomes U+FFFD.
std::string printable(std::string_view text, std::string_view kept = "");

std::vector<std::string> split(std::string_view text, char separator);

// The positions of the `most` largest values, in their own order: what to show when not all can be.
std::vector<uint32_t> likeliest(std::span<const double> values, size_t most);

std::string bar(double fraction);                            // Up to 20 columns.
std::string grouped(uint64_t count);                         // 1,234,567
std::string counted(uint64_t count, std::string_view noun);  // 1 factor; 1,234 factors
std::string probability_text(double probability);            // 0.3300; 4.1e-06

// exp(log_value), even where a double cannot hold it: 24202420; 3.16228e+2000
std::string exp_text(double log_value, int digits = 6);

}  // namespace mrf::cli
