// A model in bulk, as the message Pairwise of schemas/mrfkit/model.proto.
#pragma once

#include "host/runtime/model/model.h"
#include "libmrf/model.pb.h"

namespace mrf::runtime {

Model pairwise_from(const proto::Pairwise& message);

// The arrays are the model's own.
void set_pairwise(proto::Pairwise& message, const mrf_pairwise& arrays, const Model& model);

}  // namespace mrf::runtime
