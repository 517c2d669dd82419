// Runs Graphviz's `dot`, with no shell.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace mrf::cli {

// The picture's bytes, in a format such as "svg". `poll` is called while it waits; if that throws, `dot` is ended.
std::string render_with_graphviz(std::string_view dot, const std::string& format, const std::function<void()>& poll);

}  // namespace mrf::cli
