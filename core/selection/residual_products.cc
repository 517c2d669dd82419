#include "core/selection/residual_products.h"

namespace mrf::core {
namespace {

constexpr size_t kSliceWidth = 64;
constexpr size_t kFloatsAtOnce = 8;
constexpr size_t kResidualRows = 64;

void add_line(const float* __restrict residuals, size_t width, float* __restrict line) {
  for (size_t begin = 0; begin < width; begin += kFloatsAtOnce) {
    for (size_t k = begin; k < begin + kFloatsAtOnce; ++k) line[k] += residuals[k];
  }
}

}  // namespace

ResidualProducts::ResidualProducts(Context context, const Columns& columns, std::span<const double> row_weights,
                                   const Predict& predict)
    : columns_(columns) {
  for (uint32_t column = 0; column < columns.count(); ++column) {
    if (slices_.empty() || slices_.back().width >= kSliceWidth) slices_.push_back({column, column});
    places_.push_back({slices_.size() - 1, slices_.back().width});
    slices_.back().width += columns.states(column) - 1;
    ++slices_.back().end;
  }
  context.parallel_for(slices_.size(), [&](size_t index, uint32_t worker) {
    Slice& slice = slices_[index];
    slice.width = round_up(std::max<size_t>(slice.width, 1), kFloatsAtOnce);
    slice.lines.resize((columns.state_total() + 1) * slice.width);
    std::vector<Predictions> predictions;
    for (uint32_t column = slice.begin; column < slice.end; ++column) predictions.push_back(predict(column, worker));
    add_rows(context, predictions, row_weights, slice);
    find_commonest_lines(slice);
  });
}

void ResidualProducts::add_rows(Context context, std::span<const Predictions> predictions,
                                std::span<const double> row_weights, Slice& slice) const {
  std::vector<float> residuals(kResidualRows * slice.width);
  float* const total = &slice.lines[columns_.state_total() * slice.width];
  for (size_t begin = 0; begin < row_weights.size(); begin += kResidualRows) {
    context.throw_if_stopped();
    const size_t end = std::min(begin + kResidualRows, row_weights.size());
    for (uint32_t column = slice.begin; column < slice.end; ++column) {
      const auto& [patterns, probabilities] = predictions[column - slice.begin];
      const auto cells = columns_.cells(column);
      const size_t width = columns_.states(column) - 1;
      for (size_t k = 0; k < width; ++k) {
        float* own = &residuals[places_[column].offset + k];
        for (size_t row = begin; row < end; ++row, own += slice.width) {
          const auto weight = static_cast<float>(cells[row] <= width ? row_weights[row] : 0);
          *own = weight * (probabilities[patterns[row] * width + k] - static_cast<float>(cells[row] == k + 1));
        }
      }
    }
    for (size_t row = begin; row < end; ++row) {
      if (row_weights[row] == 0) continue;
      const float* own = &residuals[(row - begin) * slice.width];
      add_line(own, slice.width, total);
      for (const size_t state : columns_.unusual_states(row))
        add_line(own, slice.width, &slice.lines[state * slice.width]);
    }
  }
}

// So far the first line of each column has the rows with a gap there.
void ResidualProducts::find_commonest_lines(Slice& slice) const {
  const float* total = &slice.lines[columns_.state_total() * slice.width];
  for (uint32_t other = 0; other < columns_.count(); ++other) {
    float* first = &slice.lines[columns_.start(other) * slice.width];
    for (size_t state = 1; state < columns_.states(other); ++state)
      add_line(first + state * slice.width, slice.width, first);
    for (size_t k = 0; k < slice.width; ++k) first[k] = total[k] - first[k];
  }
}

}  // namespace mrf::core
