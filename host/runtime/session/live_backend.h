// The backend of a session or of a tagger, which may be replaced while queries run.
#pragma once

#include "core/fork_safe_mutex.h"
#include "host/runtime/session/backend.h"

namespace mrf::runtime {

// A change is rehearsed first: the new backend is compiled for what the old one has lately served. Then one pointer
// changes. A query holds on to the programs that it began with, so the old ones go when their last query ends.
class LiveBackend : public PluginUser {
 public:
  // Changes a signature that was served to the one that would serve the same query, with this evidence, on others.
  using Adapt = void (*)(core::Signature& signature, const int32_t* evidence, Programs& programs, Context context);

  // It follows its plugins through every reload. Without `adapt`, signatures stay as they are.
  static std::shared_ptr<LiveBackend> open(std::shared_ptr<Host> host, const mrf_backend_options& options,
                                           Adapt adapt = nullptr);

  const Host& host() const { return *host_; }
  std::shared_ptr<Programs> current() const;

  void use(const mrf_backend_options& options, const mrf_monitor* monitor);
  std::function<void()> prepare_for(const std::shared_ptr<const Plugin>& rebuilt, const mrf_monitor* monitor) override;

 private:
  LiveBackend(std::shared_ptr<const Host> host, const mrf_backend_options& options, Adapt adapt);

  std::shared_ptr<Programs> successor(Backend backend, const mrf_monitor* monitor) const;
  void rehearse(core::ProgramCache::RecentSignature served, Programs& programs, const mrf_monitor* monitor) const;
  void change_to(std::shared_ptr<Programs> programs);

  std::shared_ptr<const Host> host_;
  Adapt adapt_;
  std::shared_ptr<Programs> programs_;
  mutable core::ForkSafeMutex mutex_;
};

}  // namespace mrf::runtime
