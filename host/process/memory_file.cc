#include "host/process/memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace mrf::process {

MemoryFile::MemoryFile(const std::string& name, const char* action)
    : Descriptor(::memfd_create("mrfkit", MFD_CLOEXEC), name, action) {}

void MemoryFile::rewind() { ::lseek(number(), 0, SEEK_SET); }

std::string MemoryFile::contents(size_t most) {
  std::string bytes(std::min<size_t>(::lseek(number(), 0, SEEK_END), most), '\0');
  rewind();
  read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace mrf::process
