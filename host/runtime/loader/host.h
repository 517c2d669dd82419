// What a host's sessions share: its plugins, its threads and its log.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/executor.h"
#include "core/fork_safe_mutex.h"
#include "host/runtime/loader/plugin.h"
#include "mrf/host.h"

namespace mrf::runtime {

using Plugins = std::vector<std::shared_ptr<const Plugin>>;

// Something that follows a plugin from one build to the next.
class PluginUser {
 public:
  virtual ~PluginUser() = default;

  // Gets ready to use the new build, or throws. It returns the change itself, which cannot fail.
  virtual std::function<void()> prepare_for(const std::shared_ptr<const Plugin>& rebuilt,
                                            const mrf_monitor* monitor) = 0;
};

class Host {
 public:
  // It has no plugins yet. Takes ownership of the log's data.
  explicit Host(const mrf_host_options& options);

  // The bundled plugins, and those on the search path.
  void load_installed();

  // Returns its position among the plugins. Loading a file again changes nothing.
  uint32_t load(const std::filesystem::path& path);

  // Reads the plugin's file again. Every user changes to the new build, or none does.
  void reload(std::string_view name, const mrf_monitor* monitor);

  // Hold this from reading the plugins until they are in a user's hands, so that no reload is missed.
  std::shared_lock<std::shared_mutex> delay_reloads() const { return std::shared_lock(reload_mutex_); }
  void add_user(std::weak_ptr<PluginUser> user);

  Plugins plugins() const;
  uint32_t position_of(std::string_view name) const;

  // Those with an interface: all for "auto", or else the one with that name. `role` is the user's word for them.
  Plugins providers(const char* interface_id, std::string_view name, const char* role) const;

  const core::Executor& executor() const { return executor_; }
  void log(mrf_log_level level, const std::string& message) const;

 private:
  void load_folder(const std::filesystem::path& folder, bool bundled);
  void load_or_skip(const std::filesystem::path& file, bool bundled);
  std::shared_ptr<const Plugin> read(const std::filesystem::path& path, bool bundled) const;
  uint32_t add(std::shared_ptr<const Plugin> plugin);
  std::vector<std::shared_ptr<PluginUser>> users() const;

  std::shared_ptr<void> log_data_;
  decltype(mrf_host_options::log) log_;
  core::Executor executor_;
  double load_time_limit_;
  mutable std::mutex log_mutex_;
  mutable std::shared_mutex reload_mutex_;

  Plugins plugins_;
  std::vector<std::shared_ptr<const Description>> retired_;  // Callers may still point into them.
  std::vector<std::weak_ptr<PluginUser>> users_;
  // For those three.
  mutable core::ForkSafeMutex mutex_{[this] {
    core::renew(log_mutex_);
    core::renew(reload_mutex_);
  }};
};

}  // namespace mrf::runtime

struct mrf_host {
  std::shared_ptr<mrf::runtime::Host> value;
};
