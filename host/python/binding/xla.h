// The targets of XLA's foreign function interface, through which compiled JAX code reaches a session.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "host/python/binding/shared_session.h"

namespace mrf::python {

// The number by which a call names the session, for as long as that lives. It is random, so that an executable from
// another process finds none.
int64_t number_for_xla(SharedSession& session);

// In place of a session's number, for padded chains.
inline constexpr int64_t kChainsNumber = -1;

// What JAX must be given, by name:
//   type_id, type_info  The state of a compiled call, which keeps its session alive.
//   instantiate         Makes that state.
//   evaluate, reweigh, hessian_product, draw, decode
//                       The calls of BatchedLogPartition, after log-tables and evidence.
std::vector<std::pair<const char*, const void*>> xla_targets();

}  // namespace mrf::python
