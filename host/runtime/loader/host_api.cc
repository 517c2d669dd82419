#include "host/runtime/arguments.h"
#include "host/runtime/loader/host.h"
#include "mrf/library.hpp"

namespace mrf::runtime {
namespace {

std::shared_ptr<const Plugin> plugin_at(const mrf_host* host, uint32_t index) {
  const Plugins plugins = host->value->plugins();
  return index < plugins.size() ? plugins[index] : nullptr;
}

}  // namespace

MRF_API mrf_status mrf_host_new(const mrf_host_options* options, mrf_host** host) {
  return guard([&] {
    auto made = std::make_shared<Host>(c_options(options, "mrf_host_options"));
    mrf_host*& place = required(host, "host");
    made->load_installed();
    place = new mrf_host{std::move(made)};
  });
}

MRF_API void mrf_host_free(mrf_host* host) { delete host; }

MRF_API mrf_status mrf_host_load_plugin(mrf_host* host, const char* path, uint32_t* index) {
  return guard([&] {
    const uint32_t position = required(host, "host").value->load(&required(path, "path"));
    if (index != nullptr) *index = position;
  });
}

MRF_API uint32_t mrf_host_plugin_count(const mrf_host* host) { return host->value->plugins().size(); }

MRF_API const mrf_plugin_description* mrf_host_plugin_description(const mrf_host* host, uint32_t index) {
  const auto plugin = plugin_at(host, index);
  return plugin != nullptr ? plugin->description().get() : nullptr;
}

MRF_API const mrf_plugin* mrf_host_plugin(const mrf_host* host, uint32_t index) {
  const mrf_plugin* entry = nullptr;
  guard([&] {
    const auto plugin = plugin_at(host, index);
    if (plugin == nullptr) fail(MRF_INVALID, "the host has no plugin number {}", index);
    entry = plugin->entry();
  });
  return entry;
}

MRF_API mrf_status mrf_host_find_plugin(const mrf_host* host, const char* name, uint32_t* index) {
  return guard([&] { required(index, "index") = required(host, "host").value->position_of(&required(name, "name")); });
}

MRF_API mrf_status mrf_host_reload_plugin(mrf_host* host, const char* name, const mrf_monitor* monitor) {
  return guard([&] { required(host, "host").value->reload(&required(name, "name"), monitor); });
}

}  // namespace mrf::runtime
