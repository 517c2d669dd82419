#include "host/formats/fasta.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/files/input.h"
#include "host/files/text.h"

namespace mrf::formats {
namespace {

constexpr size_t kMostResidues = size_t{1} << 30;

// HH-suite puts these among the sequences.
bool is_annotation(const Sequence& sequence) {
  constexpr std::string_view kNames[] = {"ss_dssp", "sa_dssp", "ss_pred", "ss_conf"};
  return std::ranges::count(kNames, sequence.name) > 0;
}

void add_letters(const files::LineReader& lines, std::string_view line, bool has_insertions, std::string& letters) {
  for (const char letter : line) {
    const bool is_small = letter >= 'a' && letter <= 'z';
    if (letter == ' ' || letter == '\t' || (has_insertions && (is_small || letter == '.'))) continue;
    const bool is_gap = letter == '-' || letter == '.' || letter == '~';
    if (!is_small && !is_gap && letter != '*' && letter != '?' && (letter < 'A' || letter > 'Z') &&
        (letter < '0' || letter > '9')) {
      throw lines.error(fmt::format("expected the letters of a sequence, but found \"{}\"", files::excerpt(line)));
    }
    letters += is_gap ? '-' : is_small ? static_cast<char>(letter - 'a' + 'A') : letter;
  }
}

// A stop at the end is no position, unless it is what makes the sequence as long as the others.
void require_equal_lengths(std::vector<Sequence>& sequences, const std::string& file, bool has_insertions) {
  const auto before_stop = [](const Sequence& each) {
    return each.letters.size() - (each.letters.ends_with('*') ? 1 : 0);
  };
  const auto unstopped =
      std::ranges::find_if(sequences, [](const Sequence& each) { return !each.letters.ends_with('*'); });
  const Sequence& model = unstopped != sequences.end() ? *unstopped : sequences.front();
  const size_t length = before_stop(model);
  for (Sequence& sequence : sequences) {
    if (before_stop(sequence) == length) sequence.letters.resize(length);
    if (length > 0 && sequence.letters.size() == length) continue;
    const char* advice = has_insertions ? "small letters are insertions here; if they are not, name the file .fasta"
                                        : "align them first, or if small letters are insertions, name the file .a2m";
    throw files::line_error(
        file, sequence.line,
        length == 0 ? fmt::format("\"{}\" has no positions{}{}", files::excerpt(model.name), has_insertions ? "; " : "",
                                  has_insertions ? advice : "")
                    : fmt::format("\"{}\" has {} positions, and \"{}\" has {}; {}", files::excerpt(sequence.name),
                                  sequence.letters.size(), files::excerpt(model.name), length, advice));
  }
}

}  // namespace

std::vector<Sequence> read_fasta(const std::filesystem::path& path, bool has_insertions) {
  files::LineReader lines(path);
  std::vector<Sequence> sequences;
  size_t bytes = 0;
  while (const auto whole = lines.next()) {
    const std::string_view line = files::without_blanks(*whole);
    if (line.empty() || line.starts_with(';') || line.starts_with('#')) continue;
    bytes += line.size() + (line.starts_with('>') ? sizeof(Sequence) : 0);
    if (bytes > kMostResidues) throw lines.error("the alignment is over the limit of 1 GiB", MRF_TOO_LARGE);
    if (line.starts_with('>')) {
      const std::string_view title = files::without_blanks(line.substr(1));
      sequences.push_back({std::string(title.substr(0, title.find_first_of(" \t"))), lines.line_number()});
      if (!files::is_text(sequences.back().name)) throw lines.error(files::kNotText);
    } else if (sequences.empty()) {
      throw lines.error(
          fmt::format("expected \">\" and the name of a sequence, but found \"{}\"", files::excerpt(line)));
    } else {
      add_letters(lines, line, has_insertions, sequences.back().letters);
    }
  }
  std::erase_if(sequences, is_annotation);
  if (sequences.empty()) throw Error(MRF_INVALID, lines.name() + ": there are no sequences");
  require_equal_lengths(sequences, lines.name(), has_insertions);
  return sequences;
}

}  // namespace mrf::formats
