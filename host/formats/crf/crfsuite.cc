// CRFsuite's text: an item to a line, with its label and then its attributes between tabs, and a blank line after a
// sequence. An attribute is NAME or NAME:VALUE, and \: and \\ stand for : and \. @weight:X, where a label would be,
// weighs its sequence. Spaces are a part of a name.
#include <fmt/format.h>

#include <cmath>

#include "host/formats/crf/readers.h"

namespace mrf::formats {
namespace {

class CrfsuiteReader : public CrfReader {
 public:
  CrfsuiteReader(const std::filesystem::path& path, CrfReading reading)
      : CrfReader(path, std::move(reading)), lines_(path) {}

  const mrf_crf_input* next() override {
    start_sequence();
    while (const auto line = lines_.next()) {
      if (!files::without_blanks(*line).empty()) {
        read_item(*line);
      } else if (input_.node_count() > 0) {
        break;
      } else if (is_weighed_) {
        warn_once(warned_of_weight_, "a blank line ends the sequence, so the @weight above it weighs nothing.");
        start_sequence();
      }
    }
    return input_.node_count() > 0 ? &static_cast<const mrf_crf_input&>(input_) : nullptr;
  }

 private:
  void start_sequence() {
    input_.clear();
    counts_ = true;
    is_weighed_ = false;
  }

  void warn_once(bool& has_warned, std::string_view sentence) {
    if (!std::exchange(has_warned, true)) warnings_.emplace_back(lines_.error(sentence).what());
  }

  void read_item(std::string_view line) {
    if (!files::is_text(line)) throw lines_.error(files::kNotText);
    std::string_view label = files::without_blanks(take_field(line));
    for (; label == "@weight" || label.starts_with("@weight:"); label = files::without_blanks(take_field(line))) {
      read_weight(label);
      if (files::without_blanks(line).empty()) return;
    }
    if (line.empty() && label.find(' ') != std::string_view::npos) {
      throw lines_.error("it has no tabs, which must separate the label and the attributes");
    }
    if (input_.node_count() == 0) first_line_ = lines_.line_number();
    check_length(input_.node_count() + 1, lines_.line_number());
    unescape(label, false);
    input_.add_node(label.empty() || text_ == reading_.unknown_label ? CrfInput::Label() : text_);
    while (!line.empty()) read_attribute(take_field(line));
  }

  void read_attribute(std::string_view field) {
    const std::string_view value = unescape(field, true);
    const std::string_view bare = files::without_blanks(text_);
    if ((reading_.keeps_spaces ? field : files::without_blanks(field)).empty()) return;
    if (reading_.keeps_spaces && bare.size() < text_.size() && !warned_of_spaces_) {
      warn_once(warned_of_spaces_, fmt::format("the spaces in \"{}\" are a part of its name, as they are to CRFsuite.",
                                               files::excerpt(text_)));
    }
    input_.add(reading_.keeps_spaces ? text_ : bare, value.empty() ? 1 : number(value, field));
  }

  void read_weight(std::string_view field) {
    const std::string_view value = unescape(field, true);
    if (value.empty()) throw lines_.error("a weight is written as @weight:2");
    const double weight = number(value, field);
    if (weight < 0) throw lines_.error("a weight must not be negative");
    is_weighed_ = true;
    counts_ = weight > 0;
    if (counts_) input_.set_weight(weight);
  }

  static std::string_view take_field(std::string_view& line) {
    const std::string_view field = line.substr(0, line.find('\t'));
    line.remove_prefix(std::min(line.size(), field.size() + 1));
    return field;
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
  bool is_weighed_ = false;
  bool warned_of_weight_ = false;
  bool warned_of_spaces_ = false;
};

}  // namespace

std::unique_ptr<CrfReader> open_crfsuite(const std::filesystem::path& path, CrfReading reading) {
  return std::make_unique<CrfsuiteReader>(path, std::move(reading));
}

}  // namespace mrf::formats
