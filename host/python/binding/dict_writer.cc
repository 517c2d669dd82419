#include "host/python/binding/dict_writer.h"

#include <array>

namespace mrf::python {
namespace {

// The same few keys, states and labels come again and again. Sharing their objects saves memory, and hashing.
nb::object shared_text(std::string_view text) {
  struct Slot {
    std::string bytes;
    nb::object text;
  };
  static auto& slots = *new std::array<Slot, 512>();  // The GIL guards them. They must outlive the interpreter.
  Slot& slot = slots[std::hash<std::string_view>()(text) % slots.size()];
  if (!slot.text.is_valid() || slot.bytes != text) slot = {std::string(text), to_text(text)};
  return slot.text;
}

}  // namespace

void DictWriter::put(nb::handle item) {
  const nb::handle container = open_.empty() ? nb::handle(dict_) : open_.back();
  const bool failed = !item.is_valid() || (PyList_CheckExact(container.ptr())
                                               ? PyList_Append(container.ptr(), item.ptr())
                                               : PyDict_SetItem(container.ptr(), key_.ptr(), item.ptr())) != 0;
  if (failed) throw nb::python_error();
}

void DictWriter::put_key(std::string_view name) {
  key_ = open_.empty() && only_ && name != *only_ ? nb::object() : shared_text(name);
}

void DictWriter::put_text(std::string_view text) {
  if (!skips()) put(shared_text(text));
}

void DictWriter::put_real(double number) {
  if (!skips()) put(nb::float_(number));
}

void DictWriter::put_signed(int64_t number) {
  if (!skips()) put(nb::int_(number));
}

void DictWriter::put_unsigned(uint64_t number) {
  if (!skips()) put(nb::int_(number));
}

void DictWriter::put_flag(bool flag) {
  if (!skips()) put(nb::bool_(flag));
}

void DictWriter::put_null() {
  if (!skips()) put(nb::none());
}

bool DictWriter::open(Container container) {
  if (skips()) return false;
  const nb::object made = nb::steal(container == Container::kObject ? PyDict_New() : PyList_New(0));
  put(made);
  open_.push_back(made);
  return true;
}

void DictWriter::close(Container /*container*/) { open_.pop_back(); }

void DictWriter::numbers(size_t count, const std::function<double(size_t)>& at) {
  if (skips()) return;
  const nb::object numpy_array = nb::module_::import_("numpy").attr("empty")(count);
  double* const numbers = nb::cast<Array<double>>(numpy_array).data();
  for (size_t index = 0; index < count; ++index) numbers[index] = at(index);
  put(numpy_array);
}

void DictWriter::path(std::string_view bytes) {
  if (!skips()) put(nb::cast(std::filesystem::path(bytes)));
}

}  // namespace mrf::python
