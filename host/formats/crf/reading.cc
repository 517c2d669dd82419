#include "host/formats/crf/reading.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "host/files/input.h"

namespace mrf::formats {

namespace {

constexpr uint64_t kReadingVersion = 1;

// The keys of the stored form, which is a JSON object. One that is absent keeps its default.
template <class Reading, class Visit>
void for_each_key(Reading& reading, const Visit& visit) {
  visit("format", reading.format);
  visit("unknown_label", reading.unknown_label);
  visit("template", reading.template_text);
  visit("column_count", reading.column_count);
  visit("label_column", reading.label_column);
  visit("has_tabs", reading.has_tabs);
  visit("keeps_spaces", reading.keeps_spaces);
  visit("targets", reading.targets);
  visit("numeric_columns", reading.numeric_columns);
  visit("text_columns", reading.text_columns);
  visit("missing", reading.missing);
  visit("values", reading.values);
}

[[noreturn]] void refuse_reading() {
  throw Error(MRF_INVALID, "the model is damaged: it does not say how to read files");
}

std::string implied_format(const std::filesystem::path& data, const CrfFileOptions& options) {
  const std::string extension = files::format_extension(data);
  if (!options.template_path.empty()) return "columns";
  if (!options.targets.empty() || extension == ".csv") return "table";
  if (extension == ".jsonl" || extension == ".ndjson") return "graphs";
  throw Error(MRF_INVALID,
              fmt::format("{}: its format is not known; give a template for columns, targets for a table, or "
                          "name the input format: crfsuite or graphs",
                          files::display_name(data)));
}

}  // namespace

CrfReading CrfReading::choose(const std::filesystem::path& data, const CrfFileOptions& options) {
  CrfReading reading{options.format.empty() ? implied_format(data, options) : options.format};
  reading.shape();
  if ((reading.format == "columns") == options.template_path.empty()) {
    throw Error(MRF_INVALID, "columns need a template, and no other format takes one");
  }
  if ((reading.format == "table") == options.targets.empty()) {
    throw Error(MRF_INVALID, "a table needs targets, the columns to predict, and no other format takes them");
  }
  if (options.label_column && reading.format != "columns") throw Error(MRF_INVALID, "only columns take a label column");
  reading.label_column = options.label_column.value_or(kLastColumn);
  if (!options.unknown_label.empty()) reading.unknown_label = options.unknown_label;
  reading.targets = options.targets;
  if (reading.format == "columns") {
    reading.template_text = files::read_text(options.template_path);
    reading.template_name = files::display_name(options.template_path);
  }
  return reading;
}

CrfReading CrfReading::of(const Crf& model) {
  if (!model.reading().empty()) {
    CrfReading reading = from_text(model.reading());
    if (reading.shape() != model.shape()) refuse_reading();
    return reading;
  }
  if (model.shape() == MRF_CRF_TABLE) {
    throw Error(MRF_UNSUPPORTED, "the model was not trained from a file, so it does not say how to read a table");
  }
  return {.format = model.shape() == MRF_CRF_GRAPH ? "graphs" : "crfsuite", .settled = true};
}

CrfReading CrfReading::from_text(std::string_view text) {
  const auto stored = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto take = [&]<class Value>(const char* key, Value& value) {
    const auto found = stored.find(key);
    if (found == stored.end()) return;
    if (std::is_same_v<Value, size_t> && !found->is_number_unsigned()) refuse_reading();
    try {
      found->get_to(value);
    } catch (const nlohmann::json::exception&) {
      refuse_reading();
    }
  };
  uint64_t version = 0;
  take("version", version);
  if (version > kReadingVersion) {
    throw Error(MRF_UNSUPPORTED, "the model reads files in a way that this release does not know; upgrade mrfkit");
  }
  CrfReading reading{.settled = true, .keeps_spaces = false};
  for_each_key(reading, take);
  if (version == 0 || (reading.format == "columns" && reading.column_count == 0)) refuse_reading();
  return reading;
}

// Only a template's comments can be other than UTF-8.
std::string CrfReading::to_text() const {
  nlohmann::json stored = {{"version", kReadingVersion}};
  for_each_key(*this, [&](const char* key, const auto& value) { stored[key] = value; });
  return stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

mrf_crf_shape CrfReading::shape() const {
  if (format == "columns" || format == "crfsuite") return MRF_CRF_SEQUENCE;
  if (format == "table") return MRF_CRF_TABLE;
  if (format == "graphs") return MRF_CRF_GRAPH;
  throw Error(MRF_INVALID, fmt::format("unknown format \"{}\"; there are columns, crfsuite, table and graphs", format));
}

}  // namespace mrf::formats
