// What a plugin says about itself, in memory of our own, so that it can be known without loading the plugin.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mrf/host.h"

namespace mrf::proto {
class Plugin;
}

namespace mrf::runtime {

class Description : public mrf_plugin_description {
 public:
  Description(const proto::Plugin& message, std::string file);
  Description(const Description&) = delete;

  const proto::Plugin& message() const { return *message_; }
  const std::vector<mrf_option>& option_list() const { return options_; }

 private:
  std::shared_ptr<const proto::Plugin> message_;
  std::string path_;
  std::vector<mrf_option> options_;
  std::vector<const mrf_option*> option_pointers_;
  std::vector<const char*> interfaces_;
};

// Asks a loaded plugin, and throws if what it says is malformed.
proto::Plugin describe(const mrf_plugin& entry);

}  // namespace mrf::runtime
