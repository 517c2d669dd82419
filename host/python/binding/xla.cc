#include "host/python/binding/xla.h"

#include <mutex>
#include <string>
#include <vector>

#include "core/fork_safe_mutex.h"
#include "host/python/binding/batch.h"
#include "xla/ffi/api/ffi.h"

namespace mrf::python {
namespace {

namespace ffi = xla::ffi;

class KeptSessions {
 public:
  int64_t add(SharedSession& session) {
    const std::scoped_lock lock(mutex_);
    const auto shared = session.shared_from_this();
    const int64_t number = std::find(sessions_.begin(), sessions_.end(), shared) - sessions_.begin();
    if (number == std::ssize(sessions_)) sessions_.push_back(shared);
    return number;
  }

  mrf_session* find(int64_t number) {
    const std::scoped_lock lock(mutex_);
    if (number < 0 || number >= std::ssize(sessions_)) throw Error(MRF_INVALID, "the network is from another process");
    return sessions_[number]->get();
  }

 private:
  std::vector<std::shared_ptr<SharedSession>> sessions_;
  core::ForkSafeMutex mutex_;
};

KeptSessions& kept = *new KeptSessions();

template <class T, class Buffer>
Items<T> items_of_buffer(const Buffer& buffer) {
  return {static_cast<T*>(buffer.untyped_data()), {buffer.dimensions().begin(), buffer.dimensions().size()}};
}

// Calls `body` with a BatchedLogPartition of the log-tables' type, and a value of that type.
template <class Body>
ffi::Error serve(int64_t session, bool allow_approximate, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                 const Body& body) {
  const auto with = [&]<class Real>(Real zero) {
    body(BatchedLogPartition<Real>({kept.find(session), allow_approximate}, items_of_buffer<const Real>(log_tables),
                                   items_of_buffer<const int32_t>(evidence), false),
         zero);
  };
  ffi::Error outcome = ffi::Error::Success();
  to_status([&] { log_tables.element_type() == ffi::F64 ? with(0.0) : with(0.0F); },
            [&](const char* reason) { outcome = ffi::Error::InvalidArgument(std::string("mrfkit: ") + reason); });
  return outcome;
}

ffi::Error evaluate(int64_t session, bool allow_approximate, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                    ffi::Result<ffi::AnyBuffer> log_z, ffi::Result<ffi::AnyBuffer> counts) {
  return serve(session, allow_approximate, log_tables, evidence, [&]<class Real>(auto function, Real) {
    function.evaluate(items_of_buffer<Real>(*log_z), items_of_buffer<Real>(*counts));
  });
}

ffi::Error reweigh(int64_t session, bool allow_approximate, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                   ffi::AnyBuffer weights, ffi::AnyBuffer sums, ffi::Result<ffi::AnyBuffer> counts) {
  return serve(session, allow_approximate, log_tables, evidence, [&]<class Real>(auto function, Real) {
    function.reweigh(items_of_buffer<const Real>(weights), items_of_buffer<const Real>(sums),
                     items_of_buffer<Real>(*counts));
  });
}

ffi::Error draw(int64_t session, bool allow_approximate, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                ffi::Buffer<ffi::U32> seeds, ffi::ResultBuffer<ffi::S32> samples) {
  return serve(session, allow_approximate, log_tables, evidence, [&](auto function, auto) {
    function.draw(items_of_buffer<const uint32_t>(seeds), items_of_buffer<int32_t>(*samples));
  });
}

auto shared_arguments() {
  return ffi::Ffi::Bind()
      .Attr<int64_t>("session")
      .Attr<bool>("allow_approximate")
      .Arg<ffi::AnyBuffer>()
      .Arg<ffi::Buffer<ffi::S32>>();
}

XLA_FFI_DEFINE_HANDLER(kEvaluate, evaluate, shared_arguments().Ret<ffi::AnyBuffer>().Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kReweigh, reweigh,
                       shared_arguments().Arg<ffi::AnyBuffer>().Arg<ffi::AnyBuffer>().Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kDraw, draw, shared_arguments().Arg<ffi::Buffer<ffi::U32>>().Ret<ffi::Buffer<ffi::S32>>());

}  // namespace

int64_t keep_for_xla(SharedSession& session) { return kept.add(session); }
void* xla_evaluate_handler() { return reinterpret_cast<void*>(kEvaluate); }
void* xla_reweigh_handler() { return reinterpret_cast<void*>(kReweigh); }

void* xla_draw_handler() { return reinterpret_cast<void*>(kDraw); }

}  // namespace mrf::python
