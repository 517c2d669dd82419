// Any of our messages as JSON. Protobuf's own reader gives no line numbers and silently drops a null in a list.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace mrf::runtime {

// Where in the text each object began.
using JsonOffsets = std::vector<std::pair<const google::protobuf::Message*, size_t>>;

// An error's message starts with "line N".
JsonOffsets read_json(std::string_view text, google::protobuf::Message& message);

size_t line_at(std::string_view text, size_t offset);

// A line for each field, and for each object in a field's list.
std::string write_json(const google::protobuf::Message& message);

}  // namespace mrf::runtime
