#include "host/cli/training/training_curve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace mrf::cli {
namespace {

constexpr double kPanelHeight = 190;
constexpr double kPlotLeft = 90;
constexpr double kPlotWidth = 520;
constexpr double kPlotHeight = 130;

struct CurveSeries {
  const char* title;
  std::vector<std::pair<double, double>> points = {};
};

// A frame with its title and the ends of its axes, and the line inside it.
std::string curve_panel(const CurveSeries& series, double top) {
  const auto [lowest, highest] = std::minmax_element(series.points.begin(), series.points.end(),
                                                     [](auto a, auto b) { return a.second < b.second; });
  const double first = series.points.front().first;
  const double last = series.points.back().first;
  const auto share = [](double value, double from, double to) {
    return to > from ? (value - from) / (to - from) : 0.5;
  };
  const auto label = [](double x, double y, const char* anchor, const std::string& text) {
    return fmt::format("<text x=\"{}\" y=\"{}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor, text);
  };
  const double bottom = top + kPlotHeight;
  std::string svg = fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"none\" stroke=\"#bbb\"/>\n",
                                kPlotLeft, top, kPlotWidth, kPlotHeight);
  svg += label(kPlotLeft, top - 8, "start", series.title);
  svg += label(kPlotLeft - 6, top + 10, "end", fmt::format("{:.6g}", highest->second));
  svg += label(kPlotLeft - 6, bottom, "end", fmt::format("{:.6g}", lowest->second));
  svg += label(kPlotLeft, bottom + 16, "start", fmt::format("{:.0f}", first));
  svg += label(kPlotLeft + kPlotWidth / 2, bottom + 16, "middle", "iteration");
  svg += label(kPlotLeft + kPlotWidth, bottom + 16, "end", fmt::format("{:.0f}", last));
  svg += R"(<polyline fill="none" stroke="#1f6fb5" stroke-width="1.5" points=")";
  for (const auto& [x, y] : series.points) {
    svg += fmt::format("{:.1f},{:.1f} ", kPlotLeft + kPlotWidth * share(x, first, last),
                       bottom - kPlotHeight * share(y, lowest->second, highest->second));
  }
  return svg + "\"/>\n";
}

}  // namespace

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
  std::vector<CurveSeries> all = {
      {"Objective, per row"}, {"Steepest slope, per row (log10)"}, {"Held-out score, per row"}};
  for (const CurvePoint& at : curve) {
    const double values[] = {at.objective / report.row_weight, std::log10(at.gradient),
                             at.held_out / report.held_out_row_weight};
    for (size_t i = 0; i < all.size(); ++i) {
      if (std::isfinite(values[i])) all[i].points.emplace_back(at.number, values[i]);
    }
  }
  std::erase_if(all, [](const CurveSeries& series) { return series.points.empty(); });
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"{}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      kPanelHeight * static_cast<double>(all.size()) + 10);
  for (size_t i = 0; i < all.size(); ++i) svg += curve_panel(all[i], 30 + kPanelHeight * static_cast<double>(i));
  return svg + "</svg>\n";
}

}  // namespace mrf::cli
