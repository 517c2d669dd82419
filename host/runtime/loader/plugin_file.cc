#include "host/runtime/loader/plugin_file.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <cstring>
#include <filesystem>

#include "core/units.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

constexpr off_t kLargestPlugin = off_t{1} << 31;

void* open_library(const std::string& name) {
  // A library built with -ffast-math changes the floating-point mode as it loads.
  std::fenv_t environment;
  std::fegetenv(&environment);
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  std::fesetenv(&environment);
  if (library != nullptr) return library;
  std::string_view reason = dlerror();
  if (reason.starts_with(name + ": ")) reason.remove_prefix(name.size() + 2);
  fail(MRF_INVALID, "{}", reason);
}

// Descriptors' numbers come round again, and the loader would answer a name that it has seen with the old library. So
// each name spells a serial number, in binary, in steps that lead nowhere. It has the process's number and not "self",
// which a debugger would take for its own.
std::string fresh_name(int descriptor) {
  static std::atomic<uint64_t> serial = 0;
  std::string name = std::filesystem::canonical("/proc/self/fd");
  for (uint64_t bits = ++serial; bits > 0; bits /= 2) name += bits % 2 == 1 ? "/." : "/";
  return fmt::format("{}/{}", name, descriptor);
}

// A library ends with its section headers. The loader does not read them, and may run one whose data is cut short.
void require_whole(int descriptor, uint64_t length) {
  ElfW(Ehdr) header{};
  if (pread(descriptor, &header, sizeof header, 0) != sizeof header) return;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ehsize != sizeof header) return;
  const uint64_t whole = header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
  if (length < whole) fail(MRF_INVALID, "it is cut short, with {} of its {} bytes", length, whole);
}

}  // namespace

PluginFile PluginFile::copy_of(const std::string& path) {
  // Opening a pipe would otherwise wait for a writer.
  const files::Descriptor original(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "it", "open");
  struct stat facts {};
  if (fstat(original.number(), &facts) != 0 || !S_ISREG(facts.st_mode)) fail(MRF_INVALID, "it is not a regular file");
  if (facts.st_size > kLargestPlugin) fail(MRF_INVALID, "it is over {}", core::say_bytes(kLargestPlugin));

  const std::string label = std::filesystem::path(path).filename().string().substr(0, 200);
  auto copy = std::make_shared<const files::Descriptor>(memfd_create(label.c_str(), MFD_CLOEXEC), "it", "copy");
  off_t length = 0;
  while (length < facts.st_size) {
    const ssize_t sent = sendfile(copy->number(), original.number(), &length, facts.st_size - length);
    if (sent == 0) break;
    if (sent < 0 && errno != EINTR) files::throw_system_error("copy", "it", errno);
  }
  require_whole(copy->number(), length);
  return {path, std::move(copy)};
}

const mrf_plugin* PluginFile::open() const {
  for (const std::string& dependency : dependencies) at([&] { return dependency; }, [&] { open_library(dependency); });
  void* library = open_library(copy != nullptr ? fresh_name(copy->number()) : path);
  const auto entry = reinterpret_cast<decltype(&mrf_plugin_entry)>(dlsym(library, "mrf_plugin_entry"));
  if (entry == nullptr) fail(MRF_INVALID, "it does not export mrf_plugin_entry");
  return &required(entry(), "what its mrf_plugin_entry returns");
}

void PluginFile::find_dependencies() {
  link_map* library = nullptr;
  if (dlinfo(open_library(path), RTLD_DI_LINKMAP, &library) != 0) return;
  dependencies.clear();
  while ((library = library->l_next) != nullptr) dependencies.emplace(dependencies.begin(), library->l_name);
}

}  // namespace mrf::runtime
