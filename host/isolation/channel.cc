#include "host/isolation/channel.h"

#include <google/protobuf/message_lite.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <tuple>

#include "core/units.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

struct Frame {
  uint32_t mark;  // So that stray bytes are not taken for a length, and waited for.
  uint32_t length;
};

constexpr uint32_t kFrameMark = 0x3146524D;
constexpr size_t kLeastRoom = 1 << 16;

}  // namespace

void Channel::send(const google::protobuf::MessageLite& message) {
  const size_t length = message.ByteSizeLong();
  if (length > INT_MAX) {
    fail(MRF_TOO_LARGE, "isolation would need a message of {}, and the limit is 2 GiB", core::say_bytes(length));
  }
  const Frame frame = {kFrameMark, static_cast<uint32_t>(length)};
  const size_t start = outgoing_.size();
  outgoing_.resize(start + sizeof frame + length);
  std::memcpy(&outgoing_[start], &frame, sizeof frame);
  std::ignore =
      message.SerializeWithCachedSizesToArray(reinterpret_cast<uint8_t*>(outgoing_.data() + start + sizeof frame));
  flush();
}

// If the other end is gone, `exchange` finds that out by reading.
void Channel::flush() {
  const ssize_t count =
      ::send(socket_.number(), &outgoing_[sent_], outgoing_.size() - sent_, MSG_NOSIGNAL | MSG_DONTWAIT);
  sent_ += std::max<ssize_t>(count, 0);
  if (is_sending()) return;
  outgoing_.clear();
  sent_ = 0;
}

bool Channel::exchange(int milliseconds) {
  pollfd wanted = {socket_.number(), static_cast<short>(is_sending() ? POLLIN | POLLOUT : POLLIN), 0};
  if (poll(&wanted, 1, milliseconds) <= 0) return true;
  if ((wanted.revents & POLLOUT) != 0) flush();
  if (wanted.revents == POLLOUT) return true;

  if (read_ > 0) std::memmove(incoming_.data(), incoming_.data() + read_, received_ - read_);
  received_ -= std::exchange(read_, 0);
  if (received_ == incoming_.size()) incoming_.resize(std::max(2 * received_, kLeastRoom));
  const ssize_t count = recv(socket_.number(), &incoming_[received_], incoming_.size() - received_, MSG_DONTWAIT);
  received_ += std::max<ssize_t>(count, 0);
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

bool Channel::receive(google::protobuf::MessageLite& message) {
  Frame frame{};
  if (received_ - read_ < sizeof frame) return false;
  std::memcpy(&frame, &incoming_[read_], sizeof frame);
  const bool framed = frame.mark == kFrameMark && frame.length <= INT_MAX;
  if (framed && received_ - read_ < sizeof frame + frame.length) return false;
  if (!framed || !message.ParseFromArray(incoming_.data() + read_ + sizeof frame, static_cast<int>(frame.length))) {
    fail(MRF_FAILED, "its worker process sent bytes that are no message");
  }
  read_ += sizeof frame + frame.length;
  return true;
}

}  // namespace mrf::runtime
