// For the commands that put one request to several backends.
#pragma once

#include <string>
#include <vector>

#include "mrf/mrf.hpp"

namespace mrf::cli {

// The options for each backend that is named, where "auto" names all. Each keeps only its own settings, since a session
// refuses any other. A name, or a setting, that no backend has is an error.
std::vector<BackendOptions> options_by_backend(const Host& host, const Model& model, const BackendOptions& options,
                                               const Names& names);

// Why that backend gave no answer, without its name in front.
std::string refusal_of(const std::string& backend, const Error& error);

}  // namespace mrf::cli
