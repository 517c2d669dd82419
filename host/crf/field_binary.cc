// A field as the message of schemas/mrfkit/crf.proto. Nothing in a file is taken on trust.
#include <algorithm>
#include <cmath>

#include "host/crf/field.h"
#include "host/files/text.h"
#include "host/runtime/messages.h"
#include "host/storage/binary.h"
#include "libmrf/crf.pb.h"

namespace mrf::runtime::crf {
namespace {

constexpr uint32_t kCrfVersion = 1;
constexpr double kGreatestWeight = 1e100;  // No sum of weights times values can overflow.

void require_intact(bool intact, const char* what) {
  if (!intact) fail(MRF_INVALID, "the model is damaged: {}", what);
}

Schema read_schema(const proto::Crf& message) {
  std::vector<std::string> names;
  for (const auto& target : message.targets()) names.push_back(target.name());
  if (message.shape() != proto::Crf::TABLE && names.size() == 1) names.clear();
  Schema schema(message.shape(), names);
  require_intact(std::ssize(schema.targets) == message.targets_size(), "it has no labels");
  for (int target = 0; target < message.targets_size(); ++target) {
    require_intact(message.targets(target).labels_size() > 0, "a target has no labels");
    for (const std::string& label : message.targets(target).labels()) schema.targets[target].add_label(label);
  }
  require_intact(message.edges_size() % 2 == 0, "an edge has one end");
  for (int end = 0; end < message.edges_size(); end += 2) {
    const auto [first, second] = schema.edges.emplace_back(message.edges(end), message.edges(end + 1));
    require_intact(first < second && second < schema.targets.size(), "an edge does not join two targets");
  }
  require_intact(files::is_utf8(message.reading()), "it does not say how to read files");
  schema.reading = message.reading();
  return schema;
}

void read_attributes(const proto::Crf& message, Field& field) {
  const int count = message.name_lengths_size();
  require_intact(message.counts().attributes() == static_cast<uint64_t>(count) && message.groups_size() == count &&
                     message.weight_counts_size() == count,
                 "it has the wrong number of attributes");
  field.dictionary.reserve(count);
  field.term_starts.reserve(count + size_t{1});
  std::string_view names = message.names();
  std::vector<Key> batch;
  for (int attribute = 0; attribute < count; ++attribute) {
    const uint32_t length = message.name_lengths(attribute);
    require_intact(length <= names.size() && message.groups(attribute) < field.schema.group_count(),
                   "an attribute is out of range");
    batch.emplace_back(message.groups(attribute), names.substr(0, length));
    names.remove_prefix(length);
    field.term_starts.push_back(field.term_starts.back() + message.weight_counts(attribute));
    if (batch.size() < 1024 && attribute + 1 < count) continue;
    field.dictionary.add_all(batch);
    batch.clear();
  }
  require_intact(field.dictionary.size() == static_cast<uint32_t>(count), "an attribute is there twice");
}

void read_weights(const proto::Crf& message, Field& field) {
  field.entries.assign(message.entries().begin(), message.entries().end());
  field.weights.assign(message.weights().begin(), message.weights().end());
  const uint64_t count = message.counts().weights();
  require_intact(field.entries.size() == count && field.weights.size() == count && field.term_starts.back() == count,
                 "it has the wrong number of weights");
  for (uint32_t attribute = 0; attribute < field.dictionary.size(); ++attribute) {
    const size_t entries = field.schema.entry_count(field.dictionary.group(attribute));
    for (size_t term = field.term_starts[attribute]; term < field.term_starts[attribute + 1]; ++term) {
      require_intact(field.entries[term] < entries && std::abs(field.weights[term]) <= kGreatestWeight,
                     "a weight is out of range");
    }
  }
}

}  // namespace

Field field_from_binary(std::string_view bytes) {
  require_intact(matches_checksum(bytes), "it is cut short, or has changed since it was written");
  proto::Crf message;
  const bool parsed = read_binary(bytes, message);
  if (parsed) check_format_version(message.format_version(), kCrfVersion);
  if (!parsed || !message.has_counts() || message.shape() == proto::Crf::SHAPE_UNSPECIFIED) {
    fail(MRF_INVALID, "it is {}", bytes.empty() ? "empty" : "cut short, or is not a CRF model that mrfkit trained");
  }
  Field field{read_schema(message)};
  read_attributes(message, field);
  read_weights(message, field);
  return field;
}

std::string field_to_binary(const Field& field) {
  proto::Crf message;
  message.set_format_version(kCrfVersion);
  message.set_shape(static_cast<proto::Crf::Shape>(field.schema.shape));
  for (const Target& target : field.schema.targets) {
    proto::Crf::Target* added = message.add_targets();
    added->set_name(target.name);
    for (size_t label = 0; label < target.labels.size(); ++label) added->add_labels(target.labels[label]);
  }
  for (const auto& [first, second] : field.schema.edges) {
    message.add_edges(first);
    message.add_edges(second);
  }
  message.set_reading(field.schema.reading);
  for (uint32_t attribute = 0; attribute < field.dictionary.size(); ++attribute) {
    message.mutable_names()->append(field.dictionary.name(attribute));
    message.add_name_lengths(field.dictionary.name(attribute).size());
    message.add_groups(field.dictionary.group(attribute));
    message.add_weight_counts(field.term_starts[attribute + 1] - field.term_starts[attribute]);
  }
  message.mutable_entries()->Add(field.entries.begin(), field.entries.end());
  message.mutable_weights()->Add(field.weights.begin(), field.weights.end());
  message.mutable_counts()->set_attributes(field.dictionary.size());
  message.mutable_counts()->set_weights(field.weights.size());
  return with_checksum(write_binary(message));
}

}  // namespace mrf::runtime::crf
