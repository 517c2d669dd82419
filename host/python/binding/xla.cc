#include "host/python/binding/xla.h"

#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "core/fork_safe_mutex.h"
#include "host/python/binding/batch.h"
#include "host/python/binding/chains.h"
#include "xla/ffi/api/ffi.h"

namespace mrf::python {
namespace {

namespace ffi = xla::ffi;

class SessionNumbers {
 public:
  int64_t number_of(SharedSession& session) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(sessions_, [](const auto& numbered) { return numbered.second.expired(); });
    for (const auto& [number, known] : sessions_) {
      if (known.lock().get() == &session) return number;
    }
    std::random_device entropy;
    const int64_t number = std::uniform_int_distribution<int64_t>()(entropy);
    sessions_[number] = session.weak_from_this();
    return number;
  }

  std::shared_ptr<SharedSession> find(int64_t number) {
    const std::scoped_lock lock(mutex_);
    const auto found = sessions_.find(number);
    return found != sessions_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::map<int64_t, std::weak_ptr<SharedSession>> sessions_;
  core::ForkSafeMutex mutex_;
};

SessionNumbers& numbers = *new SessionNumbers();

// XLA keeps one for each call in an executable, and frees it with that.
struct CompiledCall {
  static inline ffi::TypeId id = {};

  std::shared_ptr<SharedSession> session;
  bool allow_approximate;
  bool is_for_chains;
};

constexpr ffi::TypeInfo kCompiledCallInfo = ffi::MakeTypeInfo<CompiledCall>();

ffi::ErrorOr<std::unique_ptr<CompiledCall>> instantiate(int64_t session, bool allow_approximate) {
  return std::make_unique<CompiledCall>(
      CompiledCall{numbers.find(session), allow_approximate, session == kChainsNumber});
}

template <class T, class Buffer>
Items<T> items_of_buffer(const Buffer& buffer) {
  return {static_cast<T*>(buffer.untyped_data()), {buffer.dimensions().begin(), buffer.dimensions().size()}};
}

// Calls `body` with a BatchedLogPartition of the log-tables' type, and a value of that type.
template <class Function, class Body>
ffi::Error serve_as(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence, const Body& body) {
  const auto with = [&]<class Real>(Real zero) {
    const auto values = items_of_buffer<const Real>(log_tables);
    const auto states = items_of_buffer<const int32_t>(evidence);
    if constexpr (std::is_same_v<Function, ChainLogPartition>) {
      body(BatchedLogPartition(Function(states.length(), values.length()), values, states, false), zero);
    } else if (call->session != nullptr) {
      body(BatchedLogPartition(Function(call->session->get(), call->allow_approximate), values, states, false), zero);
    } else {
      throw Error(MRF_INVALID,
                  "this executable's network is from another process, or has been freed; trace the function again");
    }
  };
  ffi::Error outcome = ffi::Error::Success();
  to_status([&] { log_tables.element_type() == ffi::F64 ? with(0.0) : with(0.0F); },
            [&](const char* reason) { outcome = ffi::Error::InvalidArgument(std::string("mrfkit: ") + reason); });
  return outcome;
}

template <class Body>
ffi::Error serve(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence, const Body& body) {
  return call->is_for_chains ? serve_as<ChainLogPartition>(call, log_tables, evidence, body)
                             : serve_as<mrfkit::LogPartition>(call, log_tables, evidence, body);
}

ffi::Error evaluate(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                    ffi::Result<ffi::AnyBuffer> log_z, ffi::Result<ffi::AnyBuffer> counts) {
  return serve(call, log_tables, evidence, [&]<class Real>(auto function, Real) {
    function.evaluate(items_of_buffer<Real>(*log_z), items_of_buffer<Real>(*counts));
  });
}

ffi::Error reweigh(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                   ffi::AnyBuffer weights, ffi::AnyBuffer sums, ffi::Result<ffi::AnyBuffer> counts) {
  return serve(call, log_tables, evidence, [&]<class Real>(auto function, Real) {
    function.reweigh(items_of_buffer<const Real>(weights), items_of_buffer<const Real>(sums),
                     items_of_buffer<Real>(*counts));
  });
}

ffi::Error hessian_product(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                           ffi::AnyBuffer weights, ffi::AnyBuffer directions, ffi::Result<ffi::AnyBuffer> products) {
  return serve(call, log_tables, evidence, [&]<class Real>(auto function, Real) {
    function.hessian_product(items_of_buffer<const Real>(weights), items_of_buffer<const Real>(directions),
                             items_of_buffer<Real>(*products));
  });
}

ffi::Error draw(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                ffi::Buffer<ffi::U32> seeds, ffi::ResultBuffer<ffi::S32> samples) {
  return serve_as<mrfkit::LogPartition>(call, log_tables, evidence, [&](auto function, auto) {
    function.draw(items_of_buffer<const uint32_t>(seeds), items_of_buffer<int32_t>(*samples));
  });
}

ffi::Error decode(CompiledCall* call, ffi::AnyBuffer log_tables, ffi::Buffer<ffi::S32> evidence,
                  ffi::ResultBuffer<ffi::S32> best) {
  return serve_as<ChainLogPartition>(call, log_tables, evidence,
                                     [&](auto function, auto) { function.find_best(items_of_buffer<int32_t>(*best)); });
}

auto shared_arguments() {
  return ffi::Ffi::Bind().Ctx<ffi::State<CompiledCall>>().Arg<ffi::AnyBuffer>().Arg<ffi::Buffer<ffi::S32>>();
}

XLA_FFI_DEFINE_HANDLER(kEvaluate, evaluate, shared_arguments().Ret<ffi::AnyBuffer>().Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kReweigh, reweigh,
                       shared_arguments().Arg<ffi::AnyBuffer>().Arg<ffi::AnyBuffer>().Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kHessianProduct, hessian_product,
                       shared_arguments().Arg<ffi::AnyBuffer>().Arg<ffi::AnyBuffer>().Ret<ffi::AnyBuffer>());
XLA_FFI_DEFINE_HANDLER(kInstantiate, instantiate,
                       ffi::Ffi::BindInstantiate().Attr<int64_t>("session").Attr<bool>("allow_approximate"));
XLA_FFI_DEFINE_HANDLER(kDraw, draw, shared_arguments().Arg<ffi::Buffer<ffi::U32>>().Ret<ffi::Buffer<ffi::S32>>());
XLA_FFI_DEFINE_HANDLER(kDecode, decode, shared_arguments().Ret<ffi::Buffer<ffi::S32>>());

}  // namespace

int64_t number_for_xla(SharedSession& session) { return numbers.number_of(session); }

std::vector<std::pair<const char*, const void*>> xla_targets() {
  const auto address = [](XLA_FFI_Handler* handler) { return reinterpret_cast<const void*>(handler); };
  return {{"type_id", &CompiledCall::id},
          {"type_info", &kCompiledCallInfo},
          {"instantiate", address(kInstantiate)},
          {"evaluate", address(kEvaluate)},
          {"reweigh", address(kReweigh)},
          {"hessian_product", address(kHessianProduct)},
          {"draw", address(kDraw)},
          {"decode", address(kDecode)}};
}

}  // namespace mrf::python
