// From the user's KEY=VALUE pairs to each plugin's option values.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/runtime/loader/host.h"
#include "mrf/job.h"

namespace mrf::runtime {

// A plugin, with a validated value for each of its options.
class Configured {
 public:
  explicit Configured(std::shared_ptr<const Plugin> plugin);  // With its defaults.
  Configured(const Configured&) = delete;

  void set(size_t option, const char* text);

  const Plugin& plugin() const { return *plugin_; }
  const char* name() const { return plugin_->name(); }
  const mrf_value* values() const { return values_.data(); }

  // What the user set, by plain keys. It points into this.
  std::vector<mrf_setting> settings() const;

 private:
  std::shared_ptr<const Plugin> plugin_;
  std::vector<std::string> texts_;
  std::vector<mrf_value> values_;
  std::vector<bool> given_;
};

using Candidates = std::vector<std::shared_ptr<const Configured>>;

// One for each plugin in use, in order. A key that none of them has, or that several have, is an error.
Candidates configure(const Plugins& in_use, std::span<const mrf_setting> settings);

}  // namespace mrf::runtime
