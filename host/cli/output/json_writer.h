// Prints named values as JSON.
//
//   JsonWriter json(out);
//   json.object([&] { json.member("log_z", 1.5); });
#pragma once

#include "host/cli/output/output.h"
#include "host/reports/writer.h"

namespace mrf::cli {

// The outermost value is followed by a line end.
class JsonWriter final : public reports::Writer {
 public:
  explicit JsonWriter(Output& out) : out_(out) {}

 private:
  void put_key(std::string_view name) override;
  void put_text(std::string_view text) override;  // A byte that is not UTF-8 becomes U+FFFD.
  void put_real(double number) override;          // In full, and null unless it is finite.
  void put_signed(int64_t number) override;
  void put_unsigned(uint64_t number) override;
  void put_flag(bool flag) override;
  void put_null() override;
  bool open(Container container) override;
  void close(Container container) override;

  void separate();
  void literal(std::string_view text);

  Output& out_;
  uint32_t depth_ = 0;
  bool follows_value_ = false;
};

}  // namespace mrf::cli
