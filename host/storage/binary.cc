#include "host/storage/binary.h"

#include <google/protobuf/message.h>
#include <zlib.h>

#include <climits>

#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {

namespace {

constexpr std::string_view kChecksumTag = "\xF5\x7F";  // Field 2046, as a fixed32.
constexpr size_t kChecksumBytes = kChecksumTag.size() + 4;

std::string checksum_field(std::string_view bytes) {
  const uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  std::string field(kChecksumTag);
  for (int shift = 0; shift < 32; shift += 8) field.push_back(static_cast<char>(crc >> shift));
  return field;
}

}  // namespace

std::string with_checksum(std::string bytes) { return std::move(bytes.insert(0, checksum_field(bytes))); }

bool matches_checksum(std::string_view bytes) {
  if (!bytes.starts_with(kChecksumTag)) return true;
  return bytes.size() >= kChecksumBytes && bytes.starts_with(checksum_field(bytes.substr(kChecksumBytes)));
}

bool read_binary(std::string_view bytes, google::protobuf::Message& message) {
  return bytes.size() <= INT_MAX && message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

std::string write_binary(const google::protobuf::Message& message) {
  if (const size_t size = message.ByteSizeLong(); size > INT_MAX - kChecksumBytes) {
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
