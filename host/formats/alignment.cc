#include "host/formats/alignment.h"

#include <fmt/format.h>

#include <numeric>

#include "host/files/input.h"
#include "host/formats/fasta.h"
#include "host/formats/merging_table.h"
#include "host/formats/table_states.h"

namespace mrf::formats {
namespace {

constexpr std::string_view kAminoAcids = "-ACDEFGHIKLMNPQRSTVWY";
constexpr std::string_view kAmbiguousAminoAcids = "XBZJUO*";
constexpr std::string_view kAmbiguousBases = "NRYSWKMBDHVX";

bool has_insertions(const std::filesystem::path& path) {
  const std::string extension = files::format_extension(path);
  return extension == ".a2m" || extension == ".a3m";
}

// The whole of a standard alphabet, so that a mutant may have a residue that the family lacks.
std::string alphabet_of(std::span<const Sequence> sequences) {
  std::array<size_t, 128> counts{};
  for (const Sequence& sequence : sequences) {
    for (const char letter : sequence.letters) ++counts[letter];
  }
  counts['?'] = 0;
  const auto count_of = [&](std::string_view letters) {
    return std::accumulate(letters.begin(), letters.end(), size_t{0},
                           [&](size_t sum, char letter) { return sum + counts[letter]; });
  };
  const size_t total = std::accumulate(counts.begin(), counts.end(), size_t{0});
  const size_t bases = count_of("ACGTU");
  const size_t ambiguous = count_of(kAmbiguousBases);
  if (bases + ambiguous + counts['-'] == total && 10 * ambiguous <= bases)
    return counts['U'] > counts['T'] ? "-ACGU" : "-ACGT";
  if (count_of(kAminoAcids) + count_of(kAmbiguousAminoAcids) == total) return std::string(kAminoAcids);
  std::string seen;
  for (char letter = '!'; letter <= 'Z'; ++letter) seen.append(counts[letter] > 0 ? 1 : 0, letter);
  return seen;
}

Model positions_of(const Names& header, const std::string& alphabet, const Names& ignored) {
  Names states;
  for (const char letter : alphabet) states.emplace_back(1, letter);
  Model model;
  for (const std::string& name : header) {
    if (std::ranges::count(ignored, name) == 0) model.add_variable(name, states);
  }
  if (model.graph().variable_count == 0) throw Error(MRF_INVALID, "no column is left to be a variable");
  return model;
}

// How one column reads each letter: T and U are one base, and an ambiguous letter is a gap.
std::string readings_for(const Model& model, uint32_t variable) {
  const auto has = [&](char letter) {
    uint32_t state = 0;
    return mrf_model_find_state(model.get(), variable, std::string(1, letter).c_str(), &state) == MRF_OK;
  };
  std::string readings(128, '\0');
  std::iota(readings.begin(), readings.end(), '\0');
  const bool is_protein = has('L');
  if (!is_protein && has('T') != has('U')) readings['T'] = readings['U'] = has('T') ? 'T' : 'U';
  for (const char letter : is_protein ? kAmbiguousAminoAcids : kAmbiguousBases) {
    if (has('-') && !has(letter)) readings[letter] = '-';
  }
  return readings;
}

TableRules rules_for(const Model& model, const Names& header, const DataTableOptions& options,
                     const std::string& file) {
  TableRules rules = {
      .model = model,
      .hidden = model.variables(options.hidden),
      .remedy_for_no_column = fmt::format("the columns of this alignment are named 1 to {}", header.size()),
      .file = file};
  for (const std::string& name : options.ignored) {
    rules.skipped_columns.push_back(std::ranges::find(header, name) - header.begin());
    if (rules.skipped_columns.back() == header.size())
      throw Error(MRF_INVALID, fmt::format("there is no column \"{}\"; {}", name, rules.remedy_for_no_column));
  }
  if (!options.weight_column.empty()) throw Error(MRF_INVALID, "an alignment has no column of weights");
  return rules;
}

}  // namespace

bool is_alignment(const std::filesystem::path& path) {
  constexpr std::string_view kFasta[] = {".fasta", ".fa", ".faa", ".fna", ".fas", ".afa", ".mfa"};
  return has_insertions(path) || std::ranges::count(kFasta, files::format_extension(path)) > 0;
}

DataTable read_alignment(const std::filesystem::path& path, const DataTableOptions& options) {
  const std::vector<Sequence> sequences = read_fasta(path, has_insertions(path));
  const std::string file = files::display_name(path);
  Names header;
  while (header.size() < sequences.front().letters.size()) header.push_back(std::to_string(header.size() + 1));
  MergingTable table(file, options.keeps_order);
  uint64_t line = sequences.front().line;
  size_t ambiguous = 0;
  try {
    table.model = options.model ? *options.model : positions_of(header, alphabet_of(sequences), options.ignored);
    TableStates states(header, rules_for(table.model, header, options, file), table.warnings);
    if (options.model && states.columns().size() + options.ignored.size() + options.hidden.size() < header.size()) {
      table.warnings.push_back(
          fmt::format("{} has {} positions. Check that they line up with the model's.", file, header.size()));
    }
    Names readings;
    for (const TableStates::Column& column : states.columns())
      readings.push_back(readings_for(table.model, column.variable));
    Assignment row(states.variable_count(), MRF_UNOBSERVED);
    for (const Sequence& sequence : sequences) {
      line = sequence.line;
      for (size_t place = 0; place < readings.size(); ++place) {
        TableStates::Column& column = states.columns()[place];
        const char letter = sequence.letters[column.position];
        const char& read = readings[place][letter];
        row[column.variable] = states.state_of(column, {&read, 1});
        if (read == '-' && letter != '-') ++ambiguous;
      }
      table.add(row, 1, line);
      if (options.keeps_order) table.row_names.push_back(sequence.name);
    }
  } catch (const Error& error) {
    throw files::line_error(file, line, error.what(), error.status());
  }
  if (ambiguous > 0)
    table.warnings.push_back(fmt::format(
        "Letters outside the alphabet, such as X, are taken for gaps. {} has {} of them.", file, ambiguous));
  return std::move(table).finish();
}

}  // namespace mrf::formats
