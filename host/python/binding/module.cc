#include "host/python/binding/binding.h"

namespace mrf::python {
namespace {

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type = nb::module_::import_("mrfkit._errors").attr("exception_for")(error.status());
    PyErr_SetObject(type.ptr(), to_text(error.what()).ptr());
  }
}

}  // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // Frameworks keep sessions in caches that outlive the interpreter.
  nb::register_exception_translator(raise_in_python);
  module.attr("version") = mrf_version();
  bind_names(module);
  bind_model(module);
  bind_pairwise(module);
  bind_frame(module);
  bind_answer(module);
  bind_host(module);
  bind_session(module);
  bind_training(module);
  bind_crf(module);
  bind_census(module);
  bind_shard(module);
  bind_objective(module);
}

}  // namespace mrf::python
