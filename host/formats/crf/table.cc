// A table with target columns. A column whose cells are all numbers is one attribute, with those values; any other
// gives an attribute COLUMN=CELL. A missing cell gives nothing, and in a target it is an unknown label.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "host/formats/column_states.h"
#include "host/formats/crf/readers.h"
#include "host/records/record_reader.h"
#include "mrf/data_table.h"

namespace mrf::formats {
namespace {

class CrfTableReader : public CrfReader {
 public:
  CrfTableReader(const std::filesystem::path& path, CrfReading reading, const TableDialect& dialect)
      : CrfReader(path, std::move(reading)), records_(path, true, dialect) {
    warnings_ = records_.doubts();
    Names wanted = reading_.targets;
    for (const Names* inputs : {&reading_.numeric_columns, &reading_.text_columns}) {
      wanted.insert(wanted.end(), inputs->begin(), inputs->end());
    }
    records_.respell_header(wanted);
    const Names& header = records_.header();
    for (const std::string& target : reading_.targets) {
      const bool absent = reading_.settled && std::ranges::find(header, target) == header.end();
      targets_.push_back(absent ? std::nullopt : std::optional(records_.column(target)));
    }
    if (!reading_.settled) learn_columns();
    for (const std::string& name : reading_.numeric_columns) numeric_.push_back(records_.column(name));
    for (const std::string& name : reading_.text_columns) text_.push_back(records_.column(name));
    for (size_t column = 0; reading_.settled && column < header.size(); ++column) {
      if (const auto known = reading_.values.find(header[column]); known != reading_.values.end()) {
        spellings_.push_back({column, known->second});
      }
    }
  }

  const mrf_crf_input* next() override {
    if (reading_.settled && read_row()) {
      for (const size_t column : numeric_) read_number(column);
      for (Spellings& spellings : spellings_) respell(spellings);
    }
    if (rows_.empty()) return nullptr;
    make_input(rows_.front());
    rows_.pop_front();
    return &static_cast<const mrf_crf_input&>(input_);
  }

 private:
  struct Row {
    uint64_t line;
    Names cells;  // Empty where missing.
    std::vector<double> numbers;
  };

  struct ColumnTypes {
    size_t numbers = 0;
    size_t words = 0;
    std::string first_word = {};  // As a message.

    // Then the words are probably numbers that were mistyped, or written in a form that is not known.
    bool has_many_numbers() const { return numbers > 1 && 3 * numbers >= words; }
    bool is_plainly_text() const { return words > 3 * numbers + 100; }
  };

  // The values that training saw in a column, and what each text that has been met there stands for.
  struct Spellings {
    size_t column;
    const Names& known;
    std::map<std::string, size_t> met = {};
    bool has_warned = false;
  };

  void respell(Spellings& spellings) {
    std::string& cell = rows_.back().cells[spellings.column];
    const Names& known = spellings.known;
    if (cell.empty() || std::ranges::binary_search(known, cell)) return;
    const auto [met, is_new] = spellings.met.try_emplace(cell);
    if (is_new) met->second = records::find_same_value(known, cell).value_or(known.size());
    if (met->second < known.size()) return void(cell = known[met->second]);
    if (spellings.met.size() > MRF_MAX_COLUMN_STATES) spellings.met.erase(met);
    if (std::exchange(spellings.has_warned, true)) return;
    const std::string cause =
        fmt::format("training never saw \"{}\", so the model makes nothing of it.", files::excerpt(cell));
    warnings_.emplace_back(records_.error(spellings.column, cause).what());
  }

  bool read_row() {
    const auto record = records_.next();
    if (!record) return false;
    rows_.push_back({records_.line_number(), {}, std::vector<double>(record->size())});
    for (const std::string_view cell : *record) {
      if (!files::is_text(cell)) throw records_.error(rows_.back().cells.size(), files::kNotText);
      rows_.back().cells.emplace_back(records::is_missing(cell) ? "" : cell);
    }
    return true;
  }

  void read_number(size_t column) {
    if (!rows_.back().cells[column].empty()) rows_.back().numbers[column] = records_.number(column);
  }

  // A column without a name holds the labels of the rows.
  void learn_columns() {
    const Names& header = records_.header();
    std::vector<std::pair<size_t, ColumnTypes>> inputs;
    for (size_t column = 0; column < header.size(); ++column) {
      if (!files::is_text(header[column])) throw records_.error(files::kNotText);
      if (!header[column].empty() && std::ranges::count(targets_, std::optional(column)) == 0)
        inputs.emplace_back(column, ColumnTypes());
    }
    while (read_row()) {
      for (auto& [column, survey] : inputs) survey_cell(column, survey);
    }
    for (const auto& [column, survey] : inputs) {
      if (survey.words > 0) reading_.text_columns.push_back(header[column]);
      if (survey.words == 0 && survey.numbers > 0) reading_.numeric_columns.push_back(header[column]);
      if (survey.words > 0) warn_about_categories(column, survey);
    }
    for (const auto column : targets_) {
      const Names labels = note_values(*column);
      if (std::ranges::none_of(labels, [&](const std::string& label) { return looks_missing(label, labels); }))
        continue;
      warnings_.push_back(*doubt_about_column(header[*column], labels, rows_.size()));
    }
    if (const auto doubt = records_.doubt_about_numbers()) warnings_.push_back(*doubt);
  }

  // Returns them in order.
  Names note_values(size_t column) {
    std::set<std::string_view> seen;
    for (const Row& row : rows_) seen.insert(row.cells[column]);
    seen.erase("");
    Names values(seen.begin(), seen.end());
    if (values.size() <= MRF_MAX_COLUMN_STATES) reading_.values[records_.header()[column]] = values;
    return values;
  }

  void warn_about_categories(size_t column, const ColumnTypes& survey) {
    const Names values = note_values(column);
    if (survey.has_many_numbers()) {
      return warnings_.push_back(
          fmt::format("{}; so the column's numbers are read as categories too. If it marks a missing cell, {}.",
                      survey.first_word, kMissingFlag));
    }
    if (const auto doubt = doubt_about_column(records_.header()[column], values, rows_.size()))
      warnings_.push_back(*doubt);
  }

  void survey_cell(size_t column, ColumnTypes& survey) {
    if (survey.is_plainly_text() || rows_.back().cells[column].empty()) return;
    try {
      read_number(column);
      ++survey.numbers;
    } catch (const Error& error) {
      if (survey.words++ == 0) survey.first_word = error.what();
    }
  }

  void make_input(const Row& row) {
    first_line_ = row.line;
    std::vector<CrfInput::Label> labels;
    for (const auto column : targets_) {
      labels.push_back(column && !row.cells[*column].empty() ? CrfInput::Label(row.cells[*column]) : std::nullopt);
    }
    input_.clear();
    input_.add_row(labels);
    for (size_t i = 0; i < numeric_.size(); ++i) {
      if (!row.cells[numeric_[i]].empty()) input_.add(reading_.numeric_columns[i], row.numbers[numeric_[i]]);
    }
    for (size_t i = 0; i < text_.size(); ++i) {
      if (!row.cells[text_[i]].empty()) input_.add(reading_.text_columns[i] + '=' + row.cells[text_[i]]);
    }
  }

  records::RecordReader records_;
  std::vector<std::optional<size_t>> targets_;
  std::vector<size_t> numeric_;
  std::vector<size_t> text_;
  std::vector<Spellings> spellings_;
  std::deque<Row> rows_;
  CrfInput input_;
};

}  // namespace

std::unique_ptr<CrfReader> open_table(const std::filesystem::path& path, CrfReading reading, TableDialect dialect) {
  dialect.missing.insert(dialect.missing.end(), reading.missing.begin(), reading.missing.end());
  reading.missing = dialect.missing;
  return std::make_unique<CrfTableReader>(path, std::move(reading), dialect);
}

}  // namespace mrf::formats
