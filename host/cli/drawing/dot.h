// A model in Graphviz's DOT language.
#pragma once

#include <span>
#include <string>

#include "mrf/model.hpp"

namespace mrf::cli {

struct Drawing {
  bool factors = false;  // The factor graph rather than the induced network.
  std::span<const int32_t> evidence = {};
  const double* marginals = nullptr;  // By state, or none.
  std::string caption = {};
};

std::string dot_text(const Model& model, const Drawing& drawing);

}  // namespace mrf::cli
