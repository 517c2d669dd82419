#include "host/runtime/loader/plugin.h"

#include <algorithm>

#include "host/runtime/isolation.h"
#include "host/runtime/messages.h"
#include "libmrf/plugin.pb.h"
#include "mrf/plugin/sized.hpp"

namespace mrf::runtime {

Plugin::Plugin(PluginFile file) : file_(std::move(file)), entry_(file_.open()) {
  description_ = std::make_shared<const Description>(describe(read_sized(entry_)), file_.path);
}

Plugin::Plugin(PluginFile file, plugin::Context trial)
    : file_(std::move(file)), description_(describe_in_worker(file_, trial)) {}

bool Plugin::provides(std::string_view interface_id) const {
  const char* const* end = description_->interfaces + description_->interface_count;
  return std::find(description_->interfaces, end, interface_id) != end;
}

const mrf_plugin* Plugin::entry() const {
  const std::scoped_lock lock(loading_);
  if (entry_ == nullptr) entry_ = at([&] { return file_.path; }, [&] { return file_.open(); });
  return entry_;
}

}  // namespace mrf::runtime
