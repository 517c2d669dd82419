// The calls of mrf/crf_formats.h.
#include "mrf/crf_formats.h"

#include "host/formats/c_arguments.h"
#include "host/formats/crf_reader.h"

struct mrf_crf_reader {
  std::unique_ptr<mrf::formats::CrfReader> value;
  std::string reading = {};
};

namespace mrf::formats {
namespace {

template <class... Pointers>
void require_pointers(Pointers... pointers) {
  if (!(pointers && ...)) throw Error(MRF_INVALID, "an argument is NULL");
}

CrfReading reading_for(const char* path, const mrf_crf_reader_options& options) {
  if (options.reading != nullptr) return CrfReading::from_text(options.reading);
  const auto text = [](const char* given) { return given != nullptr ? given : ""; };
  return CrfReading::choose(
      path, {.format = text(options.format),
             .template_path = text(options.template_path),
             .targets = given_names(options.targets, options.target_count),
             .unknown_label = text(options.unknown_label),
             .label_column = options.label_column != nullptr ? std::optional(*options.label_column) : std::nullopt});
}

}  // namespace

MRF_API mrf_status mrf_crf_reader_open(const char* path, const mrf_crf_reader_options* options,
                                       mrf_crf_reader** reader) {
  return guard([&] {
    require_pointers(path, reader);
    const auto given = c_options(options, "mrf_crf_reader_options");
    *reader = new mrf_crf_reader{CrfReader::open(path, reading_for(path, given), given_dialect(given.dialect))};
  });
}

MRF_API void mrf_crf_reader_free(mrf_crf_reader* reader) { delete reader; }

MRF_API mrf_status mrf_crf_reader_next(mrf_crf_reader* reader, const mrf_crf_input** input) {
  return guard([&] {
    require_pointers(reader, input);
    *input = reader->value->next();
  });
}

MRF_API mrf_status mrf_crf_reader_read_all(mrf_crf_reader* reader, mrf_crf_data** data) {
  return guard([&] {
    require_pointers(reader, data);
    *data = reader->value->read_all().release();
  });
}

MRF_API const char* mrf_crf_reader_warning(const mrf_crf_reader* reader, uint32_t index) {
  const Names& warnings = reader->value->warnings();
  return index < warnings.size() ? warnings[index].c_str() : nullptr;
}

MRF_API mrf_status mrf_crf_reader_reading(mrf_crf_reader* reader, const char** reading) {
  return guard([&] {
    require_pointers(reader, reading);
    reader->reading = reader->value->reading().to_text();
    *reading = reader->reading.c_str();
  });
}

}  // namespace mrf::formats
