#include "host/cli/training/training_curve.h"

#include <fmt/format.h>

#include <cmath>

#include "host/cli/drawing/chart.h"

namespace mrf::cli {

std::string curve_csv(std::span<const CurvePoint> curve, const mrf_training_report& report) {
  const auto cell = [](double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; };
  std::string csv = "iteration,seconds,mean_objective,gradient,mean_held_out\n";
  for (const CurvePoint& at : curve) {
    csv += fmt::format("{},{:.6f},{},{},{}\n", at.number, at.seconds, cell(at.objective / report.row_weight),
                       cell(at.gradient), cell(at.held_out / report.held_out_row_weight));
  }
  return csv;
}

std::string curve_svg(std::span<const CurvePoint> curve, const mrf_training_report& report) {
  std::vector<Series> all = {{"Objective, per row"}, {"Steepest slope, per row (log10)"}, {"Held-out score, per row"}};
  for (const CurvePoint& at : curve) {
    const double values[] = {at.objective / report.row_weight, std::log10(at.gradient),
                             at.held_out / report.held_out_row_weight};
    for (size_t i = 0; i < all.size(); ++i) {
      if (std::isfinite(values[i])) all[i].points.emplace_back(at.number, values[i]);
    }
  }
  return chart_svg(std::move(all), {"iteration"});
}

std::string path_csv(const mrf_training_report& report) {
  std::string csv = "penalty,candidates,edges,criterion,chosen\n";
  for (uint32_t index = 0; index < report.path_length; ++index) {
    const mrf_path_step& step = report.path[index];
    csv += fmt::format("{},{},{},{},{}\n", step.penalty, step.candidate_count, step.edge_count, step.criterion,
                       index == report.chosen_step);
  }
  return csv;
}

std::string path_svg(const mrf_training_report& report) {
  std::vector<Series> all = {
      {"Edges that the penalty leaves"}, {"Edges that the criterion keeps"}, {"Criterion, less its least"}};
  const mrf_path_step& chosen = report.path[report.chosen_step];
  for (const mrf_path_step& step : std::span(report.path, report.path_length)) {
    all[0].points.emplace_back(step.penalty, step.candidate_count);
    all[1].points.emplace_back(step.penalty, step.edge_count);
    all[2].points.emplace_back(step.penalty, std::max(step.criterion - chosen.criterion, 0.0));
  }
  return chart_svg(std::move(all), {"penalty (log scale); the chosen one is dashed", true, chosen.penalty});
}

}  // namespace mrf::cli
