// CoNLL columns: a token to a line, cells between spaces or tabs, the label last, and a blank line after a sentence.
#include <fmt/core.h>

#include "host/formats/crf/readers.h"
#include "host/formats/crf/template.h"

namespace mrf::formats {
namespace {

class ColumnsReader : public CrfReader {
 public:
  ColumnsReader(const std::filesystem::path& path, CrfReading reading)
      : CrfReader(path, std::move(reading)), template_(reading_.template_text, reading_.template_name), lines_(path) {}

  const mrf_crf_input* next() override {
    if (!read_sentence()) return nullptr;
    blaming_input([&] { template_.expand({cells_, width_}, input_); });
    labels_.assign(input_.node_count, nullptr);
    for (size_t node = 0; width_ == reading_.column_count && node < labels_.size(); ++node) {
      const std::string_view label = cells(node).back();
      if (label != reading_.unknown_label) labels_[node] = label.data();
    }
    input_.labels = labels_.data();
    return &input_;
  }

  std::span<const std::string_view> cells(uint32_t node) const override { return {&cells_[node * width_], width_}; }

 private:
  bool read_sentence() {
    text_.clear();
    cell_ends_.clear();
    for (size_t length = 0; const auto line = lines_.next();) {
      const size_t count = split(*line);
      if (count == 0 && length > 0) break;
      if (count == 0) continue;
      if (length == 0) first_line_ = lines_.line_number();
      if (count != width_) settle_width(count);
      check_length(++length, lines_);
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

  // Keeps each cell with a NUL after it, and returns how many there were.
  size_t split(std::string_view line) {
    if (!files::is_text(line)) throw lines_.error(files::kNotText);
    const size_t before = cell_ends_.size();
    const auto is_blank = [](char letter) { return letter == ' ' || letter == '\t'; };
    for (auto end = line.begin();;) {
      const auto begin = std::find_if_not(end, line.end(), is_blank);
      if (begin == line.end()) return cell_ends_.size() - before;
      end = std::find_if(begin, line.end(), is_blank);
      cell_ends_.push_back(text_.append(begin, end - begin).size());
      text_.push_back('\0');
    }
  }

  // Only the first line may do that.
  void settle_width(size_t count) {
    if (width_ != 0) {
      throw lines_.error(
          fmt::format("it has {} column{}, but line {} has {}", count, count == 1 ? "" : "s", width_line_, width_));
    }
    if (!reading_.settled) reading_.column_count = count;
    if (count != reading_.column_count && count + 1 != reading_.column_count) {
      throw lines_.error(fmt::format("it has {} column{}, but the model reads {}, and perhaps a label after that",
                                     count, count == 1 ? "" : "s", reading_.column_count - 1));
    }
    template_.check_columns(reading_.column_count - 1, fmt::format("{} (line {})", name_, lines_.line_number()));
    width_ = count;
    width_line_ = lines_.line_number();
  }

  CrfTemplate template_;
  files::LineReader lines_;
  size_t width_ = 0;
  uint64_t width_line_ = 0;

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
