#include "host/learning/checkpoint_file.h"

#include <boost/crc.hpp>
#include <cmath>
#include <filesystem>

#include "host/files/input.h"
#include "host/files/output.h"
#include "host/learning/scaled_job.h"
#include "host/runtime/messages.h"
#include "host/storage/binary.h"
#include "libmrf/checkpoint.pb.h"

namespace mrf::runtime {
namespace {

constexpr uint32_t kCheckpointFormatVersion = 2;

class Checksum {
 public:
  // An array that is absent adds nothing.
  template <class T>
  Checksum& add(const T* values, size_t count = 1, size_t first = 0) {
    if (values != nullptr) crc_.process_bytes(values + first, count * sizeof(T));
    return *this;
  }

  // Where the parts of an array begin, wherever the first does.
  Checksum& add_starts(const uint64_t* starts, size_t count) {
    for (size_t part = 0; part < count; ++part) add_number(starts[part + 1] - starts[part]);
    return add_number(count);
  }

  Checksum& add_number(uint64_t number) { return add(&number); }

  uint32_t value() const { return crc_.checksum(); }

 private:
  boost::crc_32_type crc_;
};

void add_example(const plugin::Example& example, Checksum& checksum) {
  const Graph graph(example.graph);
  checksum.add(graph.cardinalities, graph.variable_count).add(graph.factor_tables, graph.factor_count);
  checksum.add(graph.scopes, graph.scope_starts[graph.factor_count]).add(example.base, graph.entry_total());
  checksum.add_starts(graph.scope_starts, graph.factor_count).add_starts(example.attribute_starts, graph.table_count);
  const size_t first = example.attribute_starts[0];
  const size_t count = example.attribute_starts[graph.table_count] - first;
  checksum.add(example.attributes, count, first).add(example.values, count, first);
  checksum.add(example.rows, example.row_count * graph.variable_count).add(example.row_weights, example.row_count);
}

uint32_t digest_of(const std::string& bytes) { return Checksum().add(bytes.data(), bytes.size()).value(); }

}  // namespace

uint32_t digest_of_job(const plugin::Job& job) {
  const plugin::Features features(job.features);
  const size_t terms = features.term_total();
  Checksum checksum;
  checksum.add(&job.l1).add(&job.l2).add(&job.seed).add(&features.weight_count);
  if (job.pseudo_count != 0) checksum.add(&job.pseudo_count);
  checksum.add_number(job.example_count).add_starts(features.term_starts, features.attribute_count);
  checksum.add(features.entries, terms).add(features.weights, terms).add(features.coefficients, terms);
  for (const plugin::Examples examples : {job.training_examples(), job.held_out_examples()}) {
    for (const mrf_example* example : examples) add_example(plugin::Example(example), checksum);
  }
  return checksum.value();
}

CheckpointFile::CheckpointFile(std::string path, std::string trainer, const plugin::Job& job)
    : path_(std::move(path)),
      trainer_(std::move(trainer)),
      job_digest_(digest_of_job(job)),
      row_scale_(row_scale_for(job)) {
  files::check_writable(path_);
}

std::optional<std::string> CheckpointFile::read() {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  proto::Checkpoint message;
  if (!read_binary(files::read_file(path_), message) || !message.has_seal() ||
      message.seal().state_digest() != digest_of(message.state())) {
    fail(MRF_INVALID, "{}: it is cut off or damaged, or is not an mrfkit checkpoint", path_);
  }
  at([&] { return path_; }, [&] { check_format_version(message.format_version(), kCheckpointFormatVersion); });
  if (message.trainer() != trainer_) {
    fail(MRF_INVALID, "{}: it was made by the trainer {}, not by {}", path_, message.trainer(), trainer_);
  }
  if (message.job_digest() != job_digest_) {
    fail(MRF_INVALID,
         "{}: it was made with other data, structure, penalties or seed; to change those, start from a trained model",
         path_);
  }
  if (message.row_scale() != 0 && message.row_scale() != std::ilogb(row_scale_))
    fail(MRF_INVALID, "{}: it is damaged", path_);
  row_scale_ = std::ldexp(1.0, message.row_scale());
  return std::move(*message.mutable_state());
}

void CheckpointFile::write(std::span<const uint8_t> state) const {
  proto::Checkpoint message;
  message.set_format_version(row_scale_ != 1 ? kCheckpointFormatVersion : 1);
  message.set_row_scale(std::ilogb(row_scale_));
  message.set_trainer(trainer_);
  message.set_job_digest(job_digest_);
  message.mutable_state()->assign(state.begin(), state.end());
  message.mutable_seal()->set_state_digest(digest_of(message.state()));
  files::write_file(path_, at([&] { return path_; }, [&] { return write_binary(message); }));
}

}  // namespace mrf::runtime
