// One build of a plugin.
#pragma once

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "core/fork_safe_mutex.h"
#include "host/runtime/loader/description.h"
#include "host/runtime/loader/plugin_file.h"
#include "mrf/plugin/context.hpp"

namespace mrf::runtime {

class Plugin {
 public:
  // Trusts the file, and loads it into this process.
  explicit Plugin(PluginFile file);

  // Tries the file in a worker process, until the context says to stop. None of its code runs here before `entry`.
  Plugin(PluginFile file, plugin::Context trial);

  const PluginFile& file() const { return file_; }
  const std::shared_ptr<const Description>& description() const { return description_; }
  const char* name() const { return description_->name; }
  const std::vector<mrf_option>& options() const { return description_->option_list(); }
  bool provides(std::string_view interface_id) const;

  // Loads the plugin into this process, if it is not there yet. What it returns is valid for ever.
  const mrf_plugin* entry() const;

  // The interface with this id, or null. It loads the plugin too.
  template <class Interface>
  const Interface* find(const char* interface_id) const {
    return static_cast<const Interface*>(entry()->find(interface_id));
  }

 private:
  PluginFile file_;
  std::shared_ptr<const Description> description_;
  mutable const mrf_plugin* entry_ = nullptr;
  mutable std::mutex loading_;  // It is held while a plugin's own code runs, which may fork.
  core::ForkSafeMutex renewal_{[this] { core::renew(loading_); }};
};

}  // namespace mrf::runtime
