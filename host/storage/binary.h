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

// Puts a checksum of the bytes before them, as a field that no schema declares. A program that parses the message and
// writes it again drops that field or moves it to the end, where it counts for nothing.
std::string with_checksum(std::string bytes);

// False only if the bytes begin with a checksum, and it is not theirs.
bool matches_checksum(std::string_view bytes);

// Throws for a file from a later release.
void check_format_version(uint32_t found, uint32_t newest);

}  // namespace mrf::runtime
