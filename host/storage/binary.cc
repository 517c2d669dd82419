#include "host/storage/binary.h"

#include <google/protobuf/message.h>
#include <google/protobuf/stubs/logging.h>

#include <climits>

#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {

bool read_binary(std::string_view bytes, google::protobuf::Message& message) {
  const google::protobuf::LogSilencer silence;  // Protobuf prints when a string is not UTF-8.
  return bytes.size() <= INT_MAX && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::string write_binary(const google::protobuf::Message& message) {
  if (const size_t size = message.ByteSizeLong(); size > INT_MAX) {
    fail(MRF_TOO_LARGE, "it would take {}, and a binary file holds at most 2 GiB",
         core::say_bytes(static_cast<double>(size)));
  }
  std::string bytes;
  if (!message.SerializeToString(&bytes)) fail(MRF_FAILED, "it could not be encoded");
  return bytes;
}

void check_format_version(uint32_t found, uint32_t newest) {
  if (found > newest)
    fail(MRF_UNSUPPORTED, "its format version is {}, and this release reads up to {}; upgrade mrfkit", found, newest);
}

}  // namespace mrf::runtime
