#include "host/cli/answer/prediction_table.h"

#include <array>
#include <charconv>
#include <set>

namespace mrf::cli {
namespace {

// With the fewest digits that read back as the same number.
void write_exactly(double number, Output& out) {
  std::array<char, 32> digits;
  out.write({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr});
}

}  // namespace

PredictionTable::PredictionTable(const Model& model, mrf_outputs outputs, std::vector<uint32_t> variables,
                                 const Names& kept, char separator)
    : outputs_(outputs), variables_(std::move(variables)), separator_(separator), cells_(model), header_(kept) {
  if (outputs == MRF_LOG_Z) header_.emplace_back("log_z");
  for (const uint32_t variable : variables_) {
    const std::string name(model.variable_name(variable));
    if (outputs == MRF_BEST) header_.push_back(name);
    for (uint32_t state = 0; outputs == MRF_MARGINALS && state < model.graph().cardinalities[variable]; ++state) {
      header_.push_back(name + '=' + std::string(model.state_name(variable, state)));
    }
  }
  answer_width_ = header_.size() - kept.size();
  std::set<std::string_view> taken;
  for (const std::string& name : header_) {
    if (taken.insert(name).second) continue;
    throw Error(MRF_INVALID, "two columns would be named \"" + name + "\"; change --keep or --query");
  }
}

void PredictionTable::write_header(Output& out) const {
  for (const std::string& name : header_) {
    if (&name != &header_.front()) out.write(separator_);
    if (!name.empty()) out.write(csv_cell(name));
  }
  out.write('\n');
}

void PredictionTable::append_kept(std::string_view cell, std::string& text) const {
  cell.empty() || is_plain_cell(cell) ? text += cell : text += csv_cell(cell);
  text += separator_;
}

void PredictionTable::write_answer(const BatchResult& result, size_t row, Output& out) const {
  bool is_first = true;
  const auto next_cell = [&] {
    if (!std::exchange(is_first, false)) out.write(separator_);
  };
  if (outputs_ == MRF_LOG_Z) {
    write_exactly(result.log_z(row), out);
  } else if (!result.is_possible(row)) {
    out.write(answer_width_ > 1 ? std::string(answer_width_ - 1, separator_) : "\"\"");  // Never a blank line.
  } else if (outputs_ == MRF_BEST) {
    const std::span best = result.best(row);
    for (const uint32_t variable : variables_) {
      next_cell();
      cells_.write(variable, best[variable], out);
    }
  } else {
    for (const double probability : std::span(result.answer().marginals + row * answer_width_, answer_width_)) {
      next_cell();
      write_exactly(probability, out);
    }
  }
  out.write('\n');
}

}  // namespace mrf::cli
