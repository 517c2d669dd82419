// Where results and messages go.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace mrf::cli {

// Gathers small pieces of text, and hands them to a sink in large ones.
class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit Output(Sink sink) : sink_(std::move(sink)), buffer_(kBufferBytes, '\0') {}

  void write(char letter) {
    if (used_ == kBufferBytes) flush();
    buffer_[used_++] = letter;
  }

  void write(std::string_view text) {
    if (text.size() > kBufferBytes - used_) flush();
    if (text.size() > kBufferBytes) return sink_(text);
    std::copy(text.begin(), text.end(), &buffer_[used_]);
    used_ += text.size();
  }

  template <class... Arguments>
  void print(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    write(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  // What has not been flushed is dropped, so a command that fails early prints no part of a result.
  void flush();

 private:
  static constexpr size_t kBufferBytes = 1 << 16;

  Sink sink_;
  std::string buffer_;
  size_t used_ = 0;
};

// Thrown when the reader has gone, as `head` does. That needs no message.
struct OutputClosed {};

// A sink. A full disk is an mrf::Error. A terminal gets only what is printable, whatever the format.
void write_standard_output(std::string_view bytes);

// Lets `write` fill the file, whole or not at all; or `out`, if the path is empty or "-".
void write_to(const std::filesystem::path& path, Output& out, const std::function<void(Output&)>& write);

// The rest write to standard error, from any thread.

// "mrf: MESSAGE", on one line.
void tell(std::string_view message);

// "mrf: warning: SENTENCE", once for each sentence.
void warn(std::string_view sentence);
void warn(const std::vector<std::string>& sentences);

// All so far, which is what a JSON result lists.
std::vector<std::string> warnings_given();

// On a terminal, a line that the next output replaces. Empty text clears it.
void show_status(std::string_view text);

}  // namespace mrf::cli
