// Makes a dict of the named values that host/reports gives.
#pragma once

#include <vector>

#include "host/python/binding/binding.h"
#include "host/reports/writer.h"

namespace mrf::python {

// Objects become dicts, arrays lists, `numbers` a numpy array, and a path a Path.
class DictWriter : public reports::Writer {
 public:
  // With `only`, all other keys are skipped, and nothing is made of their values.
  explicit DictWriter(std::optional<std::string_view> only = std::nullopt) : only_(only) {}

  const nb::dict& dict() const { return dict_; }

  void numbers(size_t count, const std::function<double(size_t)>& at) override;
  void path(std::string_view bytes) override;

 protected:
  // The key whose value comes next, if it is one of `dict` itself and is not skipped.
  nb::handle outermost_key() const { return open_.empty() ? nb::handle(key_) : nb::handle(); }

 private:
  void put_key(std::string_view name) override;
  void put_text(std::string_view text) override;
  void put_real(double number) override;
  void put_signed(int64_t number) override;
  void put_unsigned(uint64_t number) override;
  void put_flag(bool flag) override;
  void put_null() override;
  bool open(Container container) override;
  void close(Container container) override;

  bool skips() const { return !key_.is_valid(); }
  void put(nb::handle item);

  std::optional<std::string_view> only_;
  nb::dict dict_;
  nb::object key_;                // Null for one that is skipped.
  std::vector<nb::handle> open_;  // The containers that are being filled, which `dict_` owns.
};

}  // namespace mrf::python
