// The sequences of an aligned FASTA file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mrf::formats {

struct Sequence {
  std::string name;  // The first word after ">".
  uint64_t line;
  std::string letters = {};  // In capitals, with "-" for a gap.
};

// There is at least one, and all are equally long. In A2M and A3M, small letters and "." are insertions, and are left
// out. In FASTA they are residues and gaps.
std::vector<Sequence> read_fasta(const std::filesystem::path& path, bool has_insertions);

}  // namespace mrf::formats
