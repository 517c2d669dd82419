// Reading files. A name that ends in .gz, in any letter case, is gunzipped, and "-" is standard input. Every failure is
// an mrf::Error that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "mrf/plugin/error.hpp"

namespace mrf::files {

inline constexpr size_t kMaxFileBytes = size_t{2} << 30;   // Of a file that is read whole, after gunzipping.
inline constexpr size_t kMaxLineBytes = size_t{64} << 20;  // A file that is streamed may have any number of lines.

// A few kilobytes of gzip can stand for gigabytes. So a file whose contents stay in memory may grow to this size, or by
// this factor if that is more.
inline constexpr size_t kFreelyGunzippedBytes = size_t{64} << 20;
inline constexpr size_t kMaxGunzipFactor = 250;
enum class Contents { kKept, kPassing };

bool is_gzip(const std::filesystem::path& path);

// In lower case, with the dot, and ignoring .gz: ".uai" for "Grid.UAI.gz".
std::string format_extension(const std::filesystem::path& path);

// What a message calls the file.
std::string display_name(const std::filesystem::path& path);

// "FILE, line N: CAUSE".
Error line_error(std::string_view name, uint64_t line, std::string_view cause, mrf_status status = MRF_INVALID);

// The bytes as they are.
std::string read_file(const std::filesystem::path& path);

// The same without a byte order mark. UTF-16, and gzip under another name, are refused.
std::string read_text(const std::filesystem::path& path);

// Text a piece at a time, treated as by read_text.
class ChunkReader {
 public:
  ChunkReader(const std::filesystem::path& path, Contents contents);

  const std::string& name() const { return name_; }

  // Valid until the next call, and empty only at the end.
  std::string_view next();

 private:
  std::string name_;
  std::shared_ptr<class Source> source_;
  std::string buffer_;
  bool begun_ = false;
};

// Text a line at a time. A line ends at LF, CRLF or CR, or at the end of the file.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path) : chunks_(path, Contents::kPassing) {}

  const std::string& name() const { return chunks_.name(); }

  // Without its line end, and valid until the next call.
  std::optional<std::string_view> next();

  // These are about the line that `next` last gave. The first is number 1.
  uint64_t line_number() const { return line_number_; }
  std::string_view line_end() const { return line_end_; }  // Always valid. It is LF where the file has none.
  Error error(std::string_view cause, mrf_status status = MRF_INVALID) const {
    return line_error(name(), line_number_, cause, status);
  }

 private:
  bool fill() { return !unread_.empty() || !(unread_ = chunks_.next()).empty(); }
  void take_line_end();

  ChunkReader chunks_;
  std::string_view unread_;
  std::string joined_;  // A line that spans chunks.
  uint64_t line_number_ = 0;
  std::string_view line_end_;
};

}  // namespace mrf::files
