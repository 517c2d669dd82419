#include "host/files/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/iostreams/filter/gzip.hpp>
#include <cerrno>
#include <optional>
#include <random>

#include "host/files/descriptor.h"
#include "host/files/input.h"

namespace mrf::files {

namespace fs = std::filesystem;

constexpr size_t kBufferBytes = 1 << 16;

// Where the bytes end up: a symbolic link stays, and the file behind it is replaced.
struct Destination {
  explicit Destination(const fs::path& given) {
    std::error_code unreadable;
    status = fs::status(given, unreadable);
    path = fs::is_regular_file(status) ? fs::canonical(given) : given;
  }

  bool is_device() const { return fs::is_other(status); }
  fs::path folder() const { return path.has_parent_path() ? path.parent_path() : "."; }

  fs::file_status status;
  fs::path path;
};

void check_writable(const fs::path& path) {
  const Destination destination(path);
  if (path.empty()) throw Error(MRF_INVALID, "cannot write a file with an empty name");
  if (fs::is_directory(destination.status)) throw_system_error("write", path, EISDIR);
  if (fs::exists(destination.status) && ::access(path.c_str(), W_OK) != 0) throw_system_error("write", path, errno);
  if (destination.is_device()) return;
  const fs::path folder = destination.folder();
  if (std::error_code unreadable; !fs::is_directory(folder, unreadable)) {
    throw Error(MRF_INVALID, fmt::format("cannot write {}: there is no folder {}", path.string(), folder.string()));
  }
  if (::access(folder.c_str(), W_OK | X_OK) != 0) throw_system_error("write", path, errno);
}

class OutputFile::Sink {
 public:
  explicit Sink(const fs::path& path) : name_(path), destination_(path), file_(open(), name_, "write") {
    if (is_gzip(path)) gzip_.emplace(boost::iostreams::gzip_params(), kBufferBytes);
  }
  ~Sink() {
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  void write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() <= kBufferBytes) {
      buffer_ += bytes;
      return;
    }
    pass_on(buffer_);
    buffer_.clear();
    pass_on(bytes);
  }

  void commit() {
    pass_on(buffer_);
    if (gzip_) gzip_->close(file_, std::ios::out);
    if (destination_.is_device()) return;
    if (fs::exists(destination_.status)) {
      ::fchmod(file_.number(), static_cast<mode_t>(destination_.status.permissions()));  // Not every disk can.
    }
    if (::fsync(file_.number()) != 0 || !give_name() || ::rename(temporary_.c_str(), destination_.path.c_str()) != 0) {
      throw_system_error("write", name_, errno);
    }
    temporary_.clear();
  }

 private:
  int open() {
    if (destination_.is_device()) return ::open(name_.c_str(), O_WRONLY | O_CLOEXEC);
    if (::access("/proc/self/fd", X_OK) == 0) {  // A file with no name leaves no litter, however the process ends.
      const int unnamed = ::open(destination_.folder().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
      if (unnamed >= 0) return unnamed;
    }
    temporary_ = random_name();
    return ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  }

  fs::path temporary_name(uint64_t number) const {
    return destination_.folder() / fmt::format(".mrf-{:016x}.part", number);
  }

  fs::path random_name() const {
    std::random_device noise;
    return temporary_name(uint64_t{noise()} << 32 | noise());
  }

  // Only a name can be renamed. A process that is killed in between leaves it behind, so it depends on the destination
  // alone, and the next writer removes it. A lock shows that its writer is still alive.
  bool give_name() {
    if (!temporary_.empty()) return true;
    const fs::path usual = temporary_name(fs::hash_value(destination_.path.filename()));
    if (const int left = ::open(usual.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); left >= 0) {
      if (::flock(left, LOCK_EX | LOCK_NB) == 0) ::unlink(usual.c_str());
      ::close(left);
    }
    ::flock(file_.number(), LOCK_EX | LOCK_NB);
    return link_as(usual) || link_as(random_name());
  }

  bool link_as(const fs::path& name) {
    const std::string open_file = fmt::format("/proc/self/fd/{}", file_.number());
    if (::linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) return false;
    temporary_ = name;
    return true;
  }

  void pass_on(std::string_view bytes) {
    do {  // Even with no bytes, since gzip writes its header here.
      const auto count = static_cast<std::streamsize>(std::min(bytes.size(), size_t{1} << 30));  // zlib counts in int.
      bytes.remove_prefix(gzip_ ? gzip_->write(file_, bytes.data(), count) : file_.write(bytes.data(), count));
    } while (!bytes.empty());
  }

  std::string name_;
  Destination destination_;
  fs::path temporary_;
  Descriptor file_;
  std::optional<boost::iostreams::gzip_compressor> gzip_;
  std::string buffer_;
};

OutputFile::OutputFile(const fs::path& path) {
  check_writable(path);
  sink_ = std::make_unique<Sink>(path);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view bytes) { sink_->write(bytes); }

void OutputFile::commit() { sink_->commit(); }

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

}  // namespace mrf::files
