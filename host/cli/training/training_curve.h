// How a run of training went, iteration by iteration. The objective and the held-out score are per row.
#pragma once

#include <span>
#include <string>

#include "mrf/training.h"

namespace mrf::cli {

struct CurvePoint : mrf_iteration {
  double seconds;  // Since the program started.
};

std::string curve_csv(std::span<const CurvePoint> curve, const mrf_training_report& report);

// A panel for each figure that the run had.
std::string curve_svg(std::span<const CurvePoint> curve, const mrf_training_report& report);

// The same for the path of a selection.
std::string path_csv(const mrf_training_report& report);
std::string path_svg(const mrf_training_report& report);

}  // namespace mrf::cli
