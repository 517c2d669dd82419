#include "host/cli/drawing/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mrf::cli {
namespace {

constexpr double kPanelHeight = 190;
constexpr double kPlotLeft = 90;
constexpr double kPlotWidth = 520;
constexpr double kPlotHeight = 130;

// A frame with its title and the ends of its axes, and the line inside it.
std::string panel_svg(const Series& series, const Axis& axis, double top) {
  const auto [lowest, highest] = std::minmax_element(series.points.begin(), series.points.end(),
                                                     [](auto a, auto b) { return a.second < b.second; });
  const double first = series.points.front().first;
  const double last = series.points.back().first;
  const auto share = [](double value, double from, double to) {
    return to != from ? (value - from) / (to - from) : 0.5;
  };
  const auto across = [&](double x) {
    return kPlotLeft + kPlotWidth * (axis.is_logarithmic ? share(std::log(x), std::log(first), std::log(last))
                                                         : share(x, first, last));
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
  svg += label(kPlotLeft, bottom + 16, "start", fmt::format("{:.5g}", first));
  svg += label(kPlotLeft + kPlotWidth / 2, bottom + 16, "middle", axis.title);
  svg += label(kPlotLeft + kPlotWidth, bottom + 16, "end", fmt::format("{:.5g}", last));
  if (axis.marked) {
    svg += fmt::format("<path d=\"M{:.1f} {}V{}\" stroke=\"#d55e00\" stroke-dasharray=\"4 3\"/>\n",
                       across(*axis.marked), top, bottom);
  }
  svg += R"(<polyline fill="none" stroke="#1f6fb5" stroke-width="1.5" points=")";
  for (const auto& [x, y] : series.points) {
    svg += fmt::format("{:.1f},{:.1f} ", across(x), bottom - kPlotHeight * share(y, lowest->second, highest->second));
  }
  return svg + "\"/>\n";
}

}  // namespace

std::string chart_svg(std::vector<Series> all, const Axis& axis) {
  std::erase_if(all, [](const Series& series) { return series.points.empty(); });
  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"{}\" font-family=\"sans-serif\" "
      "font-size=\"12\">\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n",
      kPanelHeight * static_cast<double>(all.size()) + 10);
  for (size_t i = 0; i < all.size(); ++i) svg += panel_svg(all[i], axis, 30 + kPanelHeight * static_cast<double>(i));
  return svg + "</svg>\n";
}

}  // namespace mrf::cli
