#include "host/files/descriptor.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "mrf/plugin/error.hpp"

namespace mrf::files {

void throw_system_error(const char* action, const std::string& name, int code) {
  const bool wrong_name = code == ENOENT || code == ENOTDIR || code == EISDIR;
  const std::string reason = code == EISDIR ? "it is a folder" : std::generic_category().message(code);
  throw Error(wrong_name ? MRF_INVALID : MRF_FAILED, fmt::format("cannot {} {}: {}", action, name, reason));
}

Descriptor::Descriptor(int number, const std::string& name, const char* action) : number_(number) {
  if (number < 0) throw_system_error(action, name, errno);
  name_ = name;
}

Descriptor::~Descriptor() { ::close(number_); }

std::streamsize Descriptor::read(char* bytes, std::streamsize room) {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, bytes, room));
  if (count < 0) throw_system_error("read", name_, errno);
  return count == 0 ? -1 : count;
}

std::streamsize Descriptor::write(const char* bytes, std::streamsize count) {
  for (std::streamsize done = 0; done < count;) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(number_, bytes + done, count - done));
    if (written < 0) throw_system_error("write", name_, errno);
    done += written;
  }
  return count;
}

}  // namespace mrf::files
