// Any of our messages as bytes, with every step checked.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace mrf::runtime {

// False if the bytes do not parse. Bytes that were cut short may parse, so a message ends with a field to look for.
bool read_binary(std::string_view bytes, google::protobuf::Message& message);

std::string write_binary(const google::protobuf::Message& message);

// Throws for a file from a later release.
void check_format_version(uint32_t found, uint32_t newest);

}  // namespace mrf::runtime
