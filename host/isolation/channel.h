// Whole messages over a stream socket. Only `exchange` ever waits, and nothing raises SIGPIPE.
#pragma once

#include <string>
#include <vector>

#include "host/files/descriptor.h"

namespace google::protobuf {
class MessageLite;
}

namespace mrf::runtime {

class Channel {
 public:
  // Takes ownership.
  explicit Channel(int socket) : socket_(socket, "a socket for a worker", "make") {}

  // Sends what it can at once, and leaves the rest to `exchange`.
  void send(const google::protobuf::MessageLite& message);
  bool is_sending() const { return sent_ < outgoing_.size(); }

  // Waits until bytes can move either way, and moves them. A negative time has no end. False if the other end is gone.
  bool exchange(int milliseconds);

  // False if no whole message has come. Throws for bytes that are no message.
  bool receive(google::protobuf::MessageLite& message);
  bool has_unread() const { return read_ < received_; }

 private:
  void flush();

  files::Descriptor socket_;
  std::string outgoing_;
  size_t sent_ = 0;
  std::vector<char> incoming_;
  size_t read_ = 0;
  size_t received_ = 0;
};

}  // namespace mrf::runtime
