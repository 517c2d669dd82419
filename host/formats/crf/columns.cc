// CoNLL columns: a token to a line, with its label in one of the cells, and a blank line after a sentence.
#include <fmt/format.h>

#include "host/formats/crf/readers.h"
#include "host/formats/crf/template.h"
#include "host/formats/crf/token_lines.h"

namespace mrf::formats {
namespace {

constexpr size_t kUposColumn = 3;

class ColumnsReader : public CrfReader {
 public:
  // Standard input may be someone who waits for each sentence's answer.
  ColumnsReader(const std::filesystem::path& path, CrfReading reading)
      : CrfReader(path, std::move(reading)),
        template_(reading_.template_text, reading_.template_name),
        lines_(path, path == "-" && reading_.settled ? 0 : 200, reading_.has_tabs),
        width_(lines_.width()) {
    if (width_ > 0) settle_columns();
  }

  const mrf_crf_input* next() override {
    if (!read_sentence()) {
      warn_of_doubts();
      return nullptr;
    }
    blaming_input([&] { template_.expand({cells_, width_}, input_); });
    labels_.assign(input_.node_count, nullptr);
    for (size_t node = 0; width_ == reading_.column_count && node < labels_.size(); ++node) {
      const std::string_view label = cells(node)[label_column_];
      if (label != reading_.unknown_label && !(lines_.is_conllu() && label == "_")) labels_[node] = label.data();
    }
    input_.labels = labels_.data();
    return &input_;
  }

  std::span<const std::string_view> cells(uint32_t node) const override { return {&cells_[node * width_], width_}; }

 private:
  void settle_columns() {
    if (!reading_.settled) {
      reading_.column_count = width_;
      reading_.has_tabs = lines_.has_tabs();
      if (lines_.is_conllu() && reading_.label_column == CrfReading::kLastColumn) reading_.label_column = kUposColumn;
    }
    const size_t count = reading_.column_count;
    label_column_ = reading_.label_column == CrfReading::kLastColumn ? count - 1 : reading_.label_column;
    const bool is_last = label_column_ + 1 == count;
    const auto refuse = [&](const std::string& needed) {
      throw files::line_error(name_, lines_.first_token_line(),
                              fmt::format("it has {} column{}, but {}", width_, width_ == 1 ? "" : "s", needed));
    };
    if (label_column_ >= count) refuse(fmt::format("the label is to be in column {}, counted from 0", label_column_));
    if (width_ != count && !is_last) refuse(fmt::format("the model reads {}", count));
    if (width_ != count && width_ + 1 != count) {
      refuse(fmt::format("the model reads {}, and perhaps a label after that", count - 1));
    }
    template_.check_columns(count, label_column_, fmt::format("{} (line {})", name_, lines_.first_token_line()));
  }

  // Keeps each cell with a NUL after it.
  bool read_sentence() {
    text_.clear();
    cell_ends_.clear();
    for (size_t length = 0; lines_.next(cells_);) {
      if (cells_.empty() && length > 0) break;
      if (cells_.empty()) continue;
      if (length == 0) first_line_ = lines_.line_number();
      watch_for_comment(length == 0);
      check_length(++length, lines_.line_number());
      for (const std::string_view cell : cells_) {
        cell_ends_.push_back(text_.append(cell).size());
        text_.push_back('\0');
      }
    }
    text_.append(kCopyBlock, '\0');
    cells_.clear();
    size_t begin = 0;
    for (const size_t end : cell_ends_) {
      cells_.emplace_back(&text_[begin], end - begin);
      begin = end + 1;
    }
    return !cells_.empty();
  }

  // A comment with as many words as a token has cells is read as one. It shows by a label that no other token has.
  void watch_for_comment(bool starts_sentence) {
    if (reading_.settled) return;
    if (cells_[0].starts_with('#') && !lines_.has_tabs()) {
      if (suspect_line_ != 0 || !starts_sentence) return;
      suspect_line_ = lines_.line_number();
      suspect_label_ = cells_[label_column_];
    } else if (suspect_line_ != 0 && cells_[label_column_] == suspect_label_) {
      suspect_line_ = 0;
    }
  }

  void warn_of_doubts() {
    const auto warn = [&](uint64_t line, const char* sentence) {
      if (line != 0) warnings_.emplace_back(files::line_error(name_, line, sentence).what());
    };
    warnings_.clear();
    warn(suspect_line_, R"(it is taken for a token. If it is a comment, write it as "# note = ...".)");
    warn(lines_.first_line_without_tabs(), "its spaces are taken to separate cells, where tabs were expected.");
  }

  CrfTemplate template_;
  TokenLines lines_;
  size_t width_;
  size_t label_column_ = 0;
  uint64_t suspect_line_ = 0;
  std::string suspect_label_;

  std::string text_;
  std::vector<size_t> cell_ends_;
  std::vector<std::string_view> cells_;
  std::vector<const char*> labels_;
  mrf_crf_input input_ = sized<mrf_crf_input>();
};

}  // namespace

std::unique_ptr<CrfReader> open_columns(const std::filesystem::path& path, CrfReading reading) {
  return std::make_unique<ColumnsReader>(path, std::move(reading));
}

}  // namespace mrf::formats
