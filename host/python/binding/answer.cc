#include "host/python/binding/answer.h"

#include "host/python/binding/dict_writer.h"
#include "host/reports/answer.h"

namespace mrf::python {
namespace {

// Sets aside, as flat arrays, the values that have a number for each state.
class FlatWriter : public DictWriter {
 public:
  using DictWriter::DictWriter;

  const nb::dict& arrays() const { return arrays_; }

  void by_state(const Model& model, const double* numbers) override {
    if (!outermost_key().is_valid()) return DictWriter::by_state(model, numbers);
    arrays_[outermost_key()] = to_numpy(numbers, model.graph().state_total());
  }

 private:
  nb::dict arrays_;
};

void write_values(const Answer& answer, reports::Writer& out) {
  reports::write_answer(answer.request, answer.result, answer.result.warnings(), out);
}

nb::object only_value(const nb::dict& values) {
  return values.size() > 0 ? nb::borrow((*values.begin()).second) : nb::none();
}

nb::object name_by_state(const Model& model, const Array<const double>& numbers) {
  if (numbers.size() != model.graph().state_total()) throw Error(MRF_INVALID, "the array does not fit the model");
  DictWriter out;
  out.key("").by_state(model, numbers.data());
  return only_value(out.dict());
}

}  // namespace

nb::object Answer::value(std::string_view key) const {
  DictWriter out(key);
  write_values(*this, out);
  return only_value(out.dict());
}

nb::object Answer::by_state(std::string_view key) const {
  FlatWriter out(key);
  write_values(*this, out);
  return only_value(out.arrays());
}

nb::object Answer::best() const { return result.has(MRF_BEST) ? to_numpy(result.best()) : nb::none(); }

nb::tuple Answer::stored() const {
  FlatWriter out;
  write_values(*this, out);
  return nb::make_tuple(out.arrays(), out.dict());
}

void bind_answer(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def("value", &Answer::value)
      .def("by_state", &Answer::by_state)
      .def("best", &Answer::best)
      .def("stored", &Answer::stored);
  module.def("name_by_state", name_by_state);
}

}  // namespace mrf::python
