// CRFsuite's text: an item to a line, with its label and then its attributes between tabs, and a blank line after a
// sequence. An attribute is NAME or NAME:VALUE, and \: and \\ stand for : and \. A line @weight:X weighs its sequence.
#include <fmt/core.h>

#include <cmath>

#include "host/formats/crf/readers.h"

namespace mrf::formats {
namespace {

class CrfsuiteReader : public CrfReader {
 public:
  CrfsuiteReader(const std::filesystem::path& path, CrfReading reading)
      : CrfReader(path, std::move(reading)), lines_(path) {}

  const mrf_crf_input* next() override {
    input_.clear();
    while (const auto line = lines_.next()) {
      if (!files::without_blanks(*line).empty()) {
        read_item(*line);
      } else if (input_.node_count() > 0) {
        break;
      }
    }
    return input_.node_count() > 0 ? &static_cast<const mrf_crf_input&>(input_) : nullptr;
  }

 private:
  void read_item(std::string_view line) {
    if (!files::is_text(line)) throw lines_.error(files::kNotText);
    const std::string_view label = take_field(line);
    if (label.starts_with("@weight:")) return read_weight(label);
    if (line.empty() && label.find(' ') != std::string_view::npos) {
      throw lines_.error("it has no tabs, which must separate the label and the attributes");
    }
    if (input_.node_count() == 0) first_line_ = lines_.line_number();
    check_length(input_.node_count() + 1, lines_);
    unescape(label, false);
    input_.add_node(label.empty() || text_ == reading_.unknown_label ? CrfInput::Label() : text_);
    while (!line.empty()) {
      const std::string_view field = take_field(line);
      if (field.empty()) continue;
      const std::string_view value = unescape(field, true);
      input_.add(files::without_blanks(text_), value.empty() ? 1 : number(value, field));
    }
  }

  void read_weight(std::string_view field) {
    const double weight = number(unescape(field, true), field);
    if (weight <= 0) throw lines_.error("a weight must be positive");
    input_.set_weight(weight);
  }

  static std::string_view take_field(std::string_view& line) {
    const std::string_view field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(line.size(), field.size() + 1));
    return files::without_blanks(field);
  }

  // Into `text_`. Returns the value, if the field may have one and does.
  std::string_view unescape(std::string_view field, bool has_value) {
    text_.clear();
    for (size_t at = 0; at < field.size(); ++at) {
      if (field[at] == ':' && has_value) return files::without_blanks(field.substr(at + 1));
      if (field[at] == '\\' && at + 1 < field.size() && (field[at + 1] == ':' || field[at + 1] == '\\')) ++at;
      text_.push_back(field[at]);
    }
    return {};
  }

  double number(std::string_view text, std::string_view field) const {
    const auto value = files::parse_number(text);
    if (value && std::abs(*value) <= MRF_CRF_MAX_VALUE) return *value;
    throw lines_.error(fmt::format("in \"{}\", {}", files::excerpt(field),
                                   value ? fmt::format("the value must lie between -{0:g} and {0:g}", MRF_CRF_MAX_VALUE)
                                         : "the value is not a number; a colon in a name is written \\:"));
  }

  files::LineReader lines_;
  CrfInput input_;
  std::string text_;
};

}  // namespace

std::unique_ptr<CrfReader> open_crfsuite(const std::filesystem::path& path, CrfReading reading) {
  return std::make_unique<CrfsuiteReader>(path, std::move(reading));
}

}  // namespace mrf::formats
