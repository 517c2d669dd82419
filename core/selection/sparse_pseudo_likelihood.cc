#include "core/selection/sparse_pseudo_likelihood.h"

#include "core/selection/residual_products.h"

namespace mrf::core {
namespace {

constexpr double kTableRidge = 0.01;
constexpr size_t kLeastParallelPatterns = 1 << 13;

// Takes away the part along `roots`, whose norm is 1, of the values that lie `step` apart.
void project(std::span<const double> roots, double* values, size_t step) {
  double along = 0;
  for (size_t i = 0; i < roots.size(); ++i) along += roots[i] * values[i * step];
  for (size_t i = 0; i < roots.size(); ++i) values[i * step] -= along * roots[i];
}

// A line has each state's log odds against the first, so the first has minus the sum of the slopes.
template <class Slope>
void add_line_slopes(const Slope* line, size_t width, double* by_state, size_t step) {
  for (size_t k = 0; k < width; ++k) {
    by_state[(k + 1) * step] += line[k];
    by_state[0] -= line[k];
  }
}

}  // namespace

SparsePseudoLikelihood::SparsePseudoLikelihood(Context context, const Columns& columns, Neighbourhood::Samples samples)
    : context_(context),
      columns_(columns),
      samples_(samples),
      row_weight_(std::max(std::accumulate(samples[0].begin(), samples[0].end(), 0.0), 1.0)),
      scratch_(context.threads()) {
  for (uint32_t column = 0; column < columns.count(); ++column) nodes_.push_back({{columns, column, samples}});
}

void SparsePseudoLikelihood::add(std::span<const Edge> edges) {
  for (const auto& [first, second] : edges) {
    context_.throw_if_stopped();
    const size_t begin = weight_count();
    groups_.push_back({{first, second},
                       begin,
                       begin + columns_.states(first) * columns_.states(second),
                       {nodes_[first].regression.add(second), nodes_[second].regression.add(first)}});
  }
  context_.parallel_for(nodes_.size(), [&](size_t node, uint32_t /*worker*/) { nodes_[node].regression.recount(); });
}

void SparsePseudoLikelihood::fill_lines(std::span<const double> weights) {
  for (uint32_t column = 0; column < nodes_.size(); ++column) {
    const auto roots = columns_.roots(column);
    const auto logit = [&](size_t state) {
      return 2 * std::log(roots[state]) + weights[columns_.start(column) + state] / roots[state];
    };
    std::vector<double>& lines = nodes_[column].lines;
    lines.resize(nodes_[column].regression.line_total());
    for (size_t state = 1; state < roots.size(); ++state) lines[state - 1] = logit(state) - logit(0);
  }
  for (const Group& group : groups_) {
    const auto rows = columns_.roots(group.edge.first);
    const auto columns = columns_.roots(group.edge.second);
    const auto table = [&](size_t s, size_t t) {
      return weights[group.begin + s * columns.size() + t] / (rows[s] * columns[t]);
    };
    double* first = &nodes_[group.edge.first].lines[group.lines[0]];
    double* second = &nodes_[group.edge.second].lines[group.lines[1]];
    for (size_t t = 0; t < columns.size(); ++t) {
      for (size_t s = 1; s < rows.size(); ++s) *first++ = table(s, t) - table(0, t);
    }
    for (size_t s = 0; s < rows.size(); ++s) {
      for (size_t t = 1; t < columns.size(); ++t) *second++ = table(s, t) - table(s, 0);
    }
  }
}

double SparsePseudoLikelihood::evaluate_nodes(size_t sample, bool wants_slopes) {
  context_.throw_if_stopped();
  size_t patterns = 0;
  for (const Node& node : nodes_) patterns += node.regression.pattern_count() * node.regression.width();
  const size_t grain = patterns < kLeastParallelPatterns ? nodes_.size() + 1 : 1;
  parallel_ranges(context_, nodes_.size(), grain, [&](size_t begin, size_t end, uint32_t worker) {
    for (Node& node : std::span(nodes_).subspan(begin, end - begin)) {
      node.slopes.resize(node.lines.size());
      node.loss = node.regression.evaluate(sample, node.lines.data(), wants_slopes ? node.slopes.data() : nullptr,
                                           scratch_[worker]);
    }
  });
  double sum = 0;
  for (const Node& node : nodes_) sum += node.loss;
  return sum / 2;
}

// On entry the gradient has any other slopes by entry of the log-table, for twice the summed loss.
template <class SlopeAt>
void SparsePseudoLikelihood::edge_gradient(Edge edge, const SlopeAt& slope_at, std::span<double> gradient) const {
  const auto rows = columns_.roots(edge.first);
  const auto columns = columns_.roots(edge.second);
  for (size_t t = 0; t < columns.size(); ++t)
    add_line_slopes(slope_at(0, t), rows.size() - 1, &gradient[t], columns.size());
  for (size_t s = 0; s < rows.size(); ++s) {
    double* row = &gradient[s * columns.size()];
    add_line_slopes(slope_at(1, s), columns.size() - 1, row, 1);
    for (size_t t = 0; t < columns.size(); ++t) row[t] /= 2 * row_weight_ * rows[s] * columns[t];
    project(columns, row, 1);
  }
  for (size_t t = 0; t < columns.size(); ++t) project(rows, &gradient[t], columns.size());
}

double SparsePseudoLikelihood::evaluate(std::span<const double> weights, std::span<double> gradient) {
  fill_lines(weights);
  double sum = evaluate_nodes(0, true);
  const auto add_ridge = [&](size_t weight, double scale) {
    const double log_value = weights[weight] / scale;
    sum += kTableRidge * log_value * log_value;
    gradient[weight] = 4 * kTableRidge * log_value;
  };
  for (uint32_t column = 0; column < nodes_.size(); ++column) {
    const auto roots = columns_.roots(column);
    double* own = &gradient[columns_.start(column)];
    for (size_t state = 0; state < roots.size(); ++state) add_ridge(columns_.start(column) + state, roots[state]);
    add_line_slopes(nodes_[column].slopes.data(), roots.size() - 1, own, 1);
    for (size_t state = 0; state < roots.size(); ++state) own[state] /= 2 * row_weight_ * roots[state];
    project(roots, own, 1);
  }
  for (const Group& group : groups_) {
    size_t weight = group.begin;
    for (const double row : columns_.roots(group.edge.first)) {
      for (const double column : columns_.roots(group.edge.second)) add_ridge(weight++, row * column);
    }
    const auto slope_at = [&](size_t end, size_t state) {
      const Node& node = nodes_[end == 0 ? group.edge.first : group.edge.second];
      return &node.slopes[group.lines[end] + state * node.regression.width()];
    };
    edge_gradient(group.edge, slope_at, gradient.subspan(group.begin, group.end - group.begin));
  }
  return sum / row_weight_;
}

double SparsePseudoLikelihood::total(size_t sample, std::span<const double> weights) {
  fill_lines(weights);
  return evaluate_nodes(sample, false);
}

std::vector<double> SparsePseudoLikelihood::costs_of_dropping(std::span<const double> weights) {
  total(0, weights);
  std::vector<double> costs(groups_.size());
  context_.parallel_for(groups_.size(), [&](size_t index, uint32_t worker) {
    const Group& group = groups_[index];
    if (std::all_of(&weights[group.begin], weights.data() + group.end, [](double weight) { return weight == 0; }))
      return;
    context_.throw_if_stopped();
    const std::array ends = {group.edge.first, group.edge.second};
    for (size_t end = 0; end < 2; ++end) {
      const Node& node = nodes_[ends[end]];
      std::vector<double> lines = node.lines;
      std::fill_n(&lines[group.lines[end]], columns_.states(ends[1 - end]) * node.regression.width(), 0.0);
      costs[index] += (node.regression.evaluate(0, lines.data(), nullptr, scratch_[worker]) - node.loss) / 2;
    }
  });
  return costs;
}

std::vector<SparsePseudoLikelihood::PairSlope> SparsePseudoLikelihood::steepest_pairs(std::span<const double> weights,
                                                                                      double least) {
  fill_lines(weights);
  const ResidualProducts products(context_, columns_, samples_[0], [&](uint32_t column, uint32_t worker) {
    const Node& node = nodes_[column];
    return Predictions{node.regression.patterns(), node.regression.probabilities(node.lines.data(), scratch_[worker])};
  });
  std::vector<std::vector<bool>> is_open(nodes_.size(), std::vector(nodes_.size(), true));
  for (const Group& group : groups_) is_open[group.edge.first][group.edge.second] = false;
  std::vector<std::vector<PairSlope>> by_first(nodes_.size());
  context_.parallel_for(nodes_.size(), [&](uint32_t first, uint32_t /*worker*/) {
    std::vector<double> gradient;
    for (uint32_t second = first + 1; second < nodes_.size(); ++second) {
      const Edge edge = {first, second};
      if (!is_open[first][second] || freedom(edge) == 0) continue;
      gradient.assign(columns_.states(first) * columns_.states(second), 0.0);
      const auto slope_at = [&](size_t end, size_t state) {
        return end == 0 ? products.line(first, second, state) : products.line(second, first, state);
      };
      edge_gradient(edge, slope_at, gradient);
      const double slope =
          std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0) / freedom(edge));
      if (slope > least) by_first[first].push_back({edge, slope});
    }
  });
  std::vector<PairSlope> pairs;
  for (const std::vector<PairSlope>& some : by_first) pairs.insert(pairs.end(), some.begin(), some.end());
  std::ranges::stable_sort(pairs, std::greater(), &PairSlope::slope);
  return pairs;
}

}  // namespace mrf::core
