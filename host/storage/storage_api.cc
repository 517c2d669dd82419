// The C API for reading and writing models.
#include "host/files/input.h"
#include "host/files/output.h"
#include "host/runtime/arguments.h"
#include "host/storage/model_schema.h"

namespace mrf::runtime {
namespace {

bool is_json_path(const char* path) {
  const std::string extension = files::format_extension(&required(path, "path"));
  if (extension != ".json" && extension != ".mrf") {
    fail(MRF_UNSUPPORTED, "{}: libmrf knows .json and .mrf files; other formats need libmrf_formats", path);
  }
  return extension == ".json";
}

}  // namespace

MRF_API mrf_status mrf_model_read(const char* path, mrf_model** model) {
  return make(model, "model", [&] {
    return is_json_path(path) ? model_from_json(files::read_text(path), path)
                              : model_from_binary(files::read_file(path), path);
  });
}

MRF_API mrf_status mrf_model_write(const mrf_model* model, const char* path) {
  return guard([&] {
    const auto encode = is_json_path(path) ? model_to_json : model_to_binary;
    files::write_file(path, at([&] { return path; }, [&] { return encode(*required(model, "model")); }));
  });
}

MRF_API mrf_status mrf_model_from_bytes(const char* bytes, size_t length, mrf_model** model) {
  return make(model, "model", [&] {
    return model_from_binary({c_array(bytes, length, "bytes").data(), length}, "the model in memory");
  });
}

MRF_API mrf_status mrf_model_to_bytes(const mrf_model* model,
                                      void (*take)(void* data, const char* bytes, size_t length), void* data) {
  return guard([&] {
    const std::string bytes = model_to_binary(*required(model, "model"));
    required(take, "take")(data, bytes.data(), bytes.size());
  });
}

}  // namespace mrf::runtime
