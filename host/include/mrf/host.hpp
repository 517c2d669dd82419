// Plugins and threads. host.h has the details of each call.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "mrf/host.h"
#include "mrf/session.hpp"

namespace mrf {

struct HostOptions {
  uint32_t threads = 0;
  std::function<void(mrf_log_level level, std::string_view message)> log = nullptr;
  double load_time_limit = 0;
};

// Valid while its host lives.
class PluginInfo {
 public:
  std::string_view name() const { return description_->name; }
  std::string_view version() const { return description_->version; }
  std::string_view summary() const { return description_->summary; }
  std::filesystem::path path() const { return description_->path; }

  bool provides(std::string_view interface_id) const {
    const char* const* end = description_->interfaces + description_->interface_count;
    return std::find(description_->interfaces, end, interface_id) != end;
  }

  std::vector<mrf_option> options() const {
    std::vector<mrf_option> all;
    while (all.size() < description_->option_count) all.push_back(read_sized(description_->options[all.size()]));
    return all;
  }

  // Brings the plugin's code into this process.
  const mrf_plugin* entry() const {
    const mrf_plugin* loaded = mrf_host_plugin(host_, index_);
    check(loaded != nullptr ? MRF_OK : MRF_INVALID);
    return loaded;
  }

 private:
  friend class Host;

  PluginInfo(const mrf_host* host, uint32_t index)
      : host_(host), index_(index), description_(mrf_host_plugin_description(host, index)) {}

  const mrf_host* host_;
  uint32_t index_;
  const mrf_plugin_description* description_;
};

// Any number of threads may use one at once. Its sessions may outlive it.
class Host {
 public:
  explicit Host(const HostOptions& options = {}) {
    using Log = decltype(options.log);
    auto c_options = sized<mrf_host_options>();
    c_options.threads = options.threads;
    c_options.load_time_limit = options.load_time_limit;
    if (options.log) {
      c_options.log_data = new Log(options.log);
      c_options.free_log_data = [](void* log) { delete static_cast<Log*>(log); };
      c_options.log = [](void* log, mrf_log_level level, const char* message) {
        guard([&] { (*static_cast<Log*>(log))(level, message); });
      };
    }
    host_.reset(made<mrf_host*>(mrf_host_new, &c_options));
  }

  mrf_host* get() const { return host_.get(); }

  PluginInfo load_plugin(const std::filesystem::path& path) {
    return info(made<uint32_t>(mrf_host_load_plugin, get(), path.c_str()));
  }
  void reload_plugin(const std::string& name, const Monitor& monitor = {}) {
    const mrf_monitor watching = c_monitor(monitor);
    check(mrf_host_reload_plugin(get(), name.c_str(), &watching));
  }
  PluginInfo plugin(const std::string& name) const {
    return info(made<uint32_t>(mrf_host_find_plugin, get(), name.c_str()));
  }

  std::vector<PluginInfo> plugins() const {
    std::vector<PluginInfo> all;
    while (all.size() < mrf_host_plugin_count(get())) all.push_back(info(all.size()));
    return all;
  }

  Session open(const Model& model, const BackendOptions& options = {}) const {
    return Session(made<mrf_session*>(mrf_session_open, get(), model.get(), CBackendOptions(options).get()));
  }
  Session open(const Model& model, const Text auto& backend, const std::vector<Setting>& settings = {}) const {
    return open(model, BackendOptions{backend, settings});
  }

 private:
  PluginInfo info(uint32_t index) const { return {get(), index}; }

  Handle<mrf_host, mrf_host_free> host_;
};

}  // namespace mrf
