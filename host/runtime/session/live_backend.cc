#include "host/runtime/session/live_backend.h"

#include "core/execution/answer_buffer.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {

LiveBackend::LiveBackend(std::shared_ptr<const Host> host, const mrf_backend_options& options, Adapt adapt)
    : host_(std::move(host)), adapt_(adapt), programs_(std::make_shared<Programs>(Backend(*host_, options))) {}

std::shared_ptr<LiveBackend> LiveBackend::open(std::shared_ptr<Host> host, const mrf_backend_options& options,
                                               Adapt adapt) {
  const auto no_reload = host->delay_reloads();
  std::shared_ptr<LiveBackend> opened(new LiveBackend(host, options, adapt));
  host->add_user(opened);
  return opened;
}

std::shared_ptr<Programs> LiveBackend::current() const {
  const std::scoped_lock lock(mutex_);
  return programs_;
}

void LiveBackend::change_to(std::shared_ptr<Programs> programs) {
  const std::scoped_lock lock(mutex_);
  programs_.swap(programs);
}

void LiveBackend::use(const mrf_backend_options& options, const mrf_monitor* monitor) {
  const auto no_reload = host_->delay_reloads();
  change_to(successor(Backend(*host_, options), monitor));
}

std::function<void()> LiveBackend::prepare_for(const std::shared_ptr<const Plugin>& rebuilt,
                                               const mrf_monitor* monitor) {
  std::optional<Backend> backend = current()->backend.with(rebuilt);
  if (!backend) return [] {};
  return [this, programs = successor(std::move(*backend), monitor)] { change_to(programs); };
}

std::shared_ptr<Programs> LiveBackend::successor(Backend backend, const mrf_monitor* monitor) const {
  auto programs = std::make_shared<Programs>(std::move(backend));
  for (core::ProgramCache::RecentSignature& served : current()->cache.served()) {
    try {
      rehearse(std::move(served), *programs, monitor);
    } catch (const Error& error) {
      if (error.status() == MRF_IMPOSSIBLE) continue;  // That is the right answer to some evidence.
      fail(error.status(), "the new backend cannot answer what the session has been asked, so the old one stays: {}",
           error.what());
    }
  }
  return programs;
}

// Compiles for a query like the one that was served, and runs it too if that is quick.
void LiveBackend::rehearse(core::ProgramCache::RecentSignature served, Programs& programs,
                           const mrf_monitor* monitor) const {
  constexpr double kQuickSeconds = 0.01;
  core::Signature& signature = served.signature;
  auto query = sized<mrf_query>();
  query.outputs = signature.outputs;
  query.evidence = served.evidence.empty() ? nullptr : served.evidence.data();
  query.sample_count = (query.outputs & MRF_SAMPLES) != 0 ? 1 : 0;
  const std::vector<double> ones(signature.table_promise == MRF_TABLES_VARY ? served.structure->graph().entry_total()
                                                                            : 0);
  query.log_tables = ones.empty() ? served.structure->log_tables() : ones.data();

  const Call call(*host_, monitor, programs.backend.budget().time_limit);
  call.run([&] {
    if (adapt_ != nullptr) adapt_(signature, query.evidence, programs, call.context());
    const core::Lease lease(programs.cache, signature, query.evidence, call.context());
    lease.mark_served();  // The next change rehearses it too, even if it is not run.
    if (lease.program().estimate().seconds > kQuickSeconds) return;
    // The estimate may be wrong, so the run has a limit of its own. Running out of it is no fault.
    const Call brief(*host_, nullptr, 100 * kQuickSeconds);
    core::AnswerBuffer room;
    mrf_answer answer = room.for_query(
        query.outputs, {lease.program().problem(), query.outputs, signature.best_count, query.sample_count});
    Notes unheard;
    try {
      lease.run(brief.context(), query, answer, unheard);
    } catch (const Error& error) {
      if (error.status() != MRF_STOPPED) throw;
    }
  });
}

}  // namespace mrf::runtime
