#include "host/crf/serialisation.h"

#include "core/archive.h"
#include "host/runtime/messages.h"
#include "host/storage/binary.h"

namespace mrf::runtime::crf {
namespace {

using core::Archive;

// Each of these saves its object, or restores it into one that is new.

std::string transfer_text(Archive& archive, std::string_view text) {
  std::vector<char> letters(text.begin(), text.end());
  archive(letters);
  return {letters.begin(), letters.end()};
}

size_t transfer_count(Archive& archive, uint64_t count) {
  archive(count);
  return count;
}

void transfer(Archive& archive, Schema& schema) {
  archive(schema.shape);
  std::string reading = transfer_text(archive, schema.reading);
  if (archive.restoring()) schema.reading = std::move(reading);
  schema.targets.resize(transfer_count(archive, schema.targets.size()));
  for (Target& target : schema.targets) {
    std::string name = transfer_text(archive, target.name);
    if (archive.restoring()) target.name = std::move(name);
    for (size_t label = 0, count = transfer_count(archive, target.labels.size()); label < count; ++label) {
      archive.restoring() ? target.add_label(transfer_text(archive, ""))
                          : static_cast<void>(transfer_text(archive, target.labels[label]));
    }
  }
}

void transfer(Archive& archive, Data& data) {
  transfer(archive, data.schema);
  data.dictionary.transfer(archive);
  std::vector<uint8_t> are_zero(data.lists.are_zero.begin(), data.lists.are_zero.end());
  archive(data.lists.starts, data.lists.attributes, are_zero, data.lists.values, data.labels);
  if (archive.restoring()) data.lists.are_zero.assign(are_zero.begin(), are_zero.end());
  auto next = data.inputs.begin();
  for (size_t left = transfer_count(archive, data.inputs.size()); left > 0; --left) {
    auto [topology, inputs] = archive.restoring() ? std::pair<Topology, std::vector<Data::Input>>()
                                                  : std::pair<Topology, std::vector<Data::Input>>(*next++);
    archive(topology.node_count, topology.edge_tables, topology.edges, inputs);
    if (archive.restoring()) data.inputs.emplace(std::move(topology), std::move(inputs));
  }
}

void transfer(Archive& archive, Census& census) {
  transfer(archive, census.schema);
  census.label_counts.resize(census.schema.targets.size());
  for (std::vector<uint64_t>& counts : census.label_counts) archive(counts);
  census.dictionary.transfer(archive);
  archive(census.cell_starts, census.cells, census.label_rows.states, census.label_rows.weights);
}

std::string heading(const char* kind) { return fmt::format("mrfkit {} {}\n", MRF_VERSION, kind); }

// Saving changes nothing.
template <class T>
std::string saved(const T& object, const char* kind) {
  Archive archive;
  transfer(archive, const_cast<T&>(object));
  return with_checksum(heading(kind).append(archive.saved().begin(), archive.saved().end()));
}

template <class T>
void restore(std::string_view bytes, T& object, const char* kind) {
  const size_t start = with_checksum("").size();
  if (bytes.size() < start || !bytes.substr(start).starts_with(heading(kind)) || !matches_checksum(bytes)) {
    fail(MRF_INVALID, "the bytes are damaged, or are not {} from mrfkit {}", kind, MRF_VERSION);
  }
  bytes.remove_prefix(start + heading(kind).size());
  Archive archive({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  transfer(archive, object);
}

}  // namespace

std::string serialise(const Data& data) { return saved(data, "data"); }
std::string serialise(const Census& census) { return saved(census, "a census"); }
void deserialise(std::string_view bytes, Data& data) { restore(bytes, data, "data"); }
void deserialise(std::string_view bytes, Census& census) { restore(bytes, census, "a census"); }

}  // namespace mrf::runtime::crf
