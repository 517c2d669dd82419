#include "host/cli/chain/transition_file.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <numeric>
#include <set>

#include "host/cli/output/csv.h"
#include "host/cli/output/text.h"
#include "host/records/record_reader.h"

namespace mrf::cli {
namespace {

struct MatrixRow {
  uint64_t line;
  std::vector<std::string> cells;
  std::vector<double> numbers;  // NaN where the cell is not one.
};

// A matrix is small enough to hold whole, and its shape tells where the names are.
std::vector<MatrixRow> read_matrix_rows(records::RecordReader& reader) {
  std::vector<MatrixRow> rows;
  while (const auto record = reader.next()) {
    if (std::max(rows.size() + 1, record->size()) > kMostChainStates + 1) {
      throw Error(MRF_TOO_LARGE,
                  fmt::format("{}: the matrix is too large; it may have {} states", reader.name(), kMostChainStates));
    }
    MatrixRow& row = rows.emplace_back(MatrixRow{reader.line_number(), {record->begin(), record->end()}, {}});
    for (size_t column = 0; column < record->size(); ++column) {
      try {
        row.numbers.push_back(reader.number(column));
      } catch (const Error&) {
        if (rows.size() > 1 && column > 0) throw;
        row.numbers.push_back(NAN);
      }
    }
  }
  return rows;
}

// Figures that were rounded when they were typed, such as three times 0.333, are scaled to sum to 1. Returns how far
// off they were.
double read_distribution(const std::string& file, const MatrixRow& row, size_t first, std::span<double> entries) {
  constexpr double kRounding = 1.5e-3;
  for (size_t column = first; column < row.cells.size(); ++column) {
    if (!(row.numbers[column] >= 0)) {
      throw files::line_error(file, row.line, fmt::format("\"{}\" is not a probability", row.cells[column]));
    }
  }
  const double sum = std::accumulate(row.numbers.begin() + first, row.numbers.end(), 0.0);
  if (std::abs(sum - 1) > kRounding) {
    throw files::line_error(file, row.line,
                            fmt::format("the row sums to {:g}, not 1; each row must give the probabilities of the next "
                                        "state (if the columns do, transpose the matrix)",
                                        sum));
  }
  std::transform(row.numbers.begin() + first, row.numbers.end(), entries.begin(), [&](double p) { return p / sum; });
  return std::abs(sum - 1);
}

// Letter case counts only if it must. Past the end if there is no such name.
size_t position_of(const std::string& name, const std::vector<std::string>& names) {
  const auto alike = [&](const std::string& other) { return boost::iequals(name, other); };
  const auto exact = std::find(names.begin(), names.end(), name);
  return (exact != names.end() ? exact : std::find_if(names.begin(), names.end(), alike)) - names.begin();
}

}  // namespace

NamedChain read_transitions(const std::filesystem::path& path) {
  records::RecordReader reader(path, false);
  const std::vector<MatrixRow> all = read_matrix_rows(reader);
  const auto fail = [&](const MatrixRow& row, const std::string& cause) {
    return files::line_error(reader.name(), row.line, cause);
  };
  const auto is_text = [](double number) { return std::isnan(number); };
  const size_t width = all[0].cells.size();
  const bool rows_named = width > 1 && (all[0].cells[0].empty() || is_text(all.back().numbers[0]) ||
                                        (all.size() == width && is_text(all[0].numbers[0])));
  const size_t first = rows_named ? 1 : 0;
  const size_t states = width - first;
  const bool sums_to_one = std::abs(std::accumulate(all[0].numbers.begin() + first, all[0].numbers.end(), -1.0)) < 0.01;
  const bool columns_named =
      std::any_of(all[0].numbers.begin() + first, all[0].numbers.end(), is_text) ||
      (all.size() == states + 1 && (rows_named || !sums_to_one || all[0].cells == std::vector<std::string>{"0", "1"}));
  const std::span<const MatrixRow> rows = std::span(all).subspan(columns_named ? 1 : 0);
  if (rows.size() != states) {
    throw fail(all.back(), fmt::format("the matrix has {} and {}, and must be square", counted(rows.size(), "row"),
                                       counted(states, "column")));
  }

  NamedChain chain{.matrix = {static_cast<uint32_t>(states), std::vector<double>(states * states)}};
  for (size_t state = 0; state < states; ++state) {
    const std::string name = columns_named ? all[0].cells[first + state]
                             : rows_named  ? rows[state].cells[0]
                                           : std::to_string(state);
    if (std::count(chain.names.begin(), chain.names.end(), name) > 0) {
      throw fail(columns_named ? all[0] : rows[state], fmt::format("two states are named \"{}\"", name));
    }
    chain.names.push_back(name);
  }
  std::set<size_t> seen;
  double worst = 0;
  for (const MatrixRow& row : rows) {
    const size_t from = rows_named ? position_of(row.cells[0], chain.names) : seen.size();
    if (from == states) throw fail(row, fmt::format("the row is named \"{}\", and no column is", row.cells[0]));
    if (!seen.insert(from).second) throw fail(row, fmt::format("two rows are named \"{}\"", row.cells[0]));
    worst = std::max(
        worst, read_distribution(reader.name(), row, first, std::span(chain.matrix.entries).subspan(from * states)));
  }
  if (worst > 1e-9)
    chain.warnings.push_back(fmt::format("The rows were scaled to sum to 1, from as much as {:.2g} away.", worst));
  return chain;
}

void write_transitions(const NamedChain& chain, Output& out) {
  for (const std::string& name : chain.names) out.print(",{}", csv_cell(name));
  out.write('\n');
  for (size_t from = 0; from < chain.matrix.states; ++from) {
    out.print("{},{}\n", csv_cell(chain.names[from]), fmt::join(chain.matrix.row(from), ","));
  }
}

}  // namespace mrf::cli
