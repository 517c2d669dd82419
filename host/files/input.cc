#include "host/files/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <boost/iostreams/filter/gzip.hpp>
#include <utility>

#include "host/files/descriptor.h"

namespace mrf::files {
namespace {

constexpr size_t kChunkBytes = 1 << 16;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string lower_extension(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter += letter >= 'A' && letter <= 'Z' ? 'a' - 'A' : 0;
  return extension;
}

// The length of the byte order mark with which a text begins.
size_t mark_length(std::string_view start, const std::string& name) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw Error(MRF_INVALID, fmt::format("{} is in UTF-16; save it as UTF-8", name));
  }
  if (start.starts_with("\x1F\x8B")) {
    throw Error(MRF_INVALID, fmt::format("{} is compressed; gunzip it, or give it a name that ends in .gz", name));
  }
  return start.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
}

}  // namespace

// A file's bytes, after gunzipping.
class Source {
 public:
  Source(const std::filesystem::path& path, Contents contents)
      : name_(display_name(path)),
        file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC),
              name_, "read"),
        contents_(contents) {
    if (is_gzip(path)) gunzip_.emplace(boost::iostreams::gzip::default_window_bits, kChunkBytes);
  }

  // On disk; zero for a pipe.
  size_t stored_size() const {
    struct stat status {};
    return ::fstat(file_.number(), &status) == 0 ? status.st_size : 0;
  }

  // Gives fewer than `least` only at the end, and does not wait for more.
  size_t read(char* bytes, size_t least, size_t room) {
    size_t filled = 0;
    while (filled < least && !ended_) {
      const std::streamsize count = read_some(bytes + filled, static_cast<std::streamsize>(room - filled));
      ended_ = count < 0;
      if (!ended_) filled += count;
    }
    given_ += filled;
    if (gunzip_ && contents_ == Contents::kKept) check_growth();
    return filled;
  }

 private:
  void check_growth() const {
    if (given_ <= kFreelyGunzippedBytes) return;
    const off_t taken = ::lseek(file_.number(), 0, SEEK_CUR);  // A pipe does not say.
    if (taken < 0 || given_ <= kMaxGunzipFactor * taken) return;
    throw Error(MRF_TOO_LARGE, fmt::format("{} grows more than the limit of {} times as it is read; gunzip it first",
                                           name_, kMaxGunzipFactor));
  }

  std::streamsize read_some(char* bytes, std::streamsize room) {
    try {
      return gunzip_ ? gunzip_->read(file_, bytes, room) : file_.read(bytes, room);
    } catch (const boost::iostreams::gzip_error&) {
      throw Error(MRF_INVALID, fmt::format("{} is cut off, damaged or not in gzip format", name_));
    }
  }

  std::string name_;
  Descriptor file_;
  Contents contents_;
  std::optional<boost::iostreams::gzip_decompressor> gunzip_;
  size_t given_ = 0;
  bool ended_ = false;
};

bool is_gzip(const std::filesystem::path& path) { return lower_extension(path) == ".gz"; }

std::string format_extension(const std::filesystem::path& path) {
  return lower_extension(is_gzip(path) ? path.stem() : path);
}

std::string display_name(const std::filesystem::path& path) { return path == "-" ? "standard input" : path.string(); }

Error line_error(std::string_view name, uint64_t line, std::string_view cause, mrf_status status) {
  return {status, fmt::format("{}, line {}: {}", name, line, cause)};
}

std::string read_file(const std::filesystem::path& path) {
  const auto check_size = [&](size_t size) {
    if (size <= kMaxFileBytes) return;
    throw Error(MRF_TOO_LARGE, fmt::format("{} holds more than {} GiB, the limit for a file that is read whole",
                                           display_name(path), kMaxFileBytes >> 30));
  };
  Source source(path, Contents::kKept);
  check_size(source.stored_size());
  std::string contents;
  contents.reserve(source.stored_size() + kChunkBytes);
  size_t size = 0;
  while (size == contents.size()) {
    contents.resize(size + kChunkBytes);
    size += source.read(contents.data() + size, kChunkBytes, kChunkBytes);
    check_size(size);
  }
  contents.resize(size);
  return contents;
}

std::string read_text(const std::filesystem::path& path) {
  std::string text = read_file(path);
  text.erase(0, mark_length(text, display_name(path)));
  return text;
}

ChunkReader::ChunkReader(const std::filesystem::path& path, Contents contents)
    : name_(display_name(path)), source_(std::make_shared<Source>(path, contents)), buffer_(kChunkBytes, '\0') {}

// The other end of a pipe may be waiting for an answer, so this gives what has come.
std::string_view ChunkReader::next() {
  const bool first = !std::exchange(begun_, true);
  std::string_view chunk(buffer_.data(),
                         source_->read(buffer_.data(), first ? kByteOrderMark.size() : 1, buffer_.size()));
  if (!first) return chunk;
  chunk.remove_prefix(mark_length(chunk, name_));
  return chunk.empty() ? next() : chunk;
}

std::optional<std::string_view> LineReader::next() {
  if (!fill()) return std::nullopt;
  ++line_number_;
  joined_.clear();
  line_end_ = "\n";
  do {
    const auto end = std::find_if(unread_.begin(), unread_.end(), [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view piece(unread_.begin(), end);
    unread_.remove_prefix(piece.size());
    if (joined_.empty() && unread_.size() > 1) {  // Its end is in this chunk too, so it need not be copied.
      take_line_end();
      return piece;
    }
    if (joined_.size() + piece.size() > kMaxLineBytes) {
      throw error(fmt::format("the line is longer than the limit of {} MiB", kMaxLineBytes >> 20), MRF_TOO_LARGE);
    }
    joined_ += piece;
  } while (unread_.empty() && fill());
  if (!unread_.empty()) take_line_end();
  return joined_;
}

void LineReader::take_line_end() {
  const char first = unread_.front();
  unread_.remove_prefix(1);
  if (first == '\n') return;
  line_end_ = fill() && unread_.front() == '\n' ? "\r\n" : "\r";
  unread_.remove_prefix(line_end_.size() - 1);
}

}  // namespace mrf::files
