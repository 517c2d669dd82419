// A model in the forms of schemas/mrfkit/model.proto.
#pragma once

#include <string>
#include <string_view>

#include "host/runtime/model/model.h"

namespace mrf::runtime {

// Errors start with `source`, which names the text for the user.
Model model_from_json(std::string_view text, const std::string& source);
Model model_from_binary(std::string_view bytes, const std::string& source);

std::string model_to_json(const Model& model);
std::string model_to_binary(const Model& model);

}  // namespace mrf::runtime
