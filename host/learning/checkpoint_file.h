// The file that holds a trainer's checkpoint.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "mrf/plugin/training.hpp"

namespace mrf::runtime {

// A checksum of its data, structure, penalties and seed.
uint32_t digest_of_job(const plugin::Job& job);

class CheckpointFile {
 public:
  // Throws at once if it cannot be written.
  CheckpointFile(std::string path, std::string trainer, const plugin::Job& job);

  // The trainer's bytes, or nothing if there is no file yet. Throws if it is damaged, or from another job.
  std::optional<std::string> read();

  // That of the run: the one that suits the job, unless a checkpoint was read that has none.
  double row_scale() const { return row_scale_; }

  void write(std::span<const uint8_t> state) const;

 private:
  std::string path_;
  std::string trainer_;
  uint32_t job_digest_;
  double row_scale_;
};

}  // namespace mrf::runtime
