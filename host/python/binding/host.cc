#include "host/python/binding/call.h"
#include "host/python/binding/dict_writer.h"
#include "host/reports/plugin.h"

namespace mrf::python {
namespace {

nb::dict describe_plugin(const PluginInfo& info) {
  DictWriter out;
  reports::write_plugin(info, out);
  return out.dict();
}

void reload_plugin(Host& host, const std::string& name) {
  Call call;
  const Monitor monitor = call.monitor();
  call.run([&] { host.reload_plugin(name, monitor); });
}

void make_backend_options(BackendOptions* options, const std::string& name,
                          const std::vector<std::pair<std::string, std::string>>& settings, uint64_t memory_limit,
                          double time_limit, double run_count, bool isolate) {
  new (options) BackendOptions{name, {}, memory_limit, time_limit, run_count, isolate};
  for (const auto& [key, value] : settings) options->settings.emplace_back(key, value);
}

}  // namespace

void bind_host(nb::module_& module) {
  nb::class_<BackendOptions>(module, "BackendOptions").def("__init__", make_backend_options);

  nb::class_<Host>(module, "Host")
      .def("__init__",
           [](Host* host, uint32_t threads) {
             new (host) Host(Call().run([&] { return Host({.threads = threads, .log = hold_message}); }));
           })
      .def("load_plugin",
           [](Host& host, const std::filesystem::path& path) {
             return describe_plugin(Call().run([&] { return host.load_plugin(path); }));
           })
      .def("reload_plugin", reload_plugin)
      .def("plugins",
           [](const Host& host) {
             nb::list plugins;
             for (const PluginInfo& info : host.plugins()) plugins.append(describe_plugin(info));
             return plugins;
           })
      .def("open", [](const Host& host, const Model& model, const BackendOptions& options) {
        return Call().run([&] { return std::make_shared<SharedSession>(host.open(model, options)); });
      });
}

}  // namespace mrf::python
