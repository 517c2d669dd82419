#pragma once

#include <string>

#include "plugins/crf/settings.h"

namespace mrf::crf {

inline std::array<mrf_value, kOptions.size()> default_options() {
  std::array<mrf_value, kOptions.size()> values{};
  for (size_t k = 0; k < values.size(); ++k) values[k].number = std::stod(kOptions[k].default_value);
  return values;
}

}  // namespace mrf::crf
