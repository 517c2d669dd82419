// The flags that say how to read a table of data.
#pragma once

#include "host/cli/flags/dialect_flags.h"
#include "host/cli/flags/shared_flags.h"
#include "host/cli/interrupts.h"
#include "host/cli/output/output.h"
#include "host/files/input.h"
#include "mrf/data_table.hpp"

namespace mrf::cli {

struct DataFlags : DataTableOptions {
  double reweight = 0;

  Flags flags() {
    return in_group(
        "Data",
        Flags{flag("--weight-column", "COLUMN", "It says how many times each row counts", weight_column),
              flag("--reweight", "SHARE", "Divide a row's weight by the rows at least this identical to it", reweight),
              list_flag("--ignore", "Columns to leave out", ignored),
              list_flag("--hidden", "Variables of the model that are never observed", hidden)} +
            dialect_flags(dialect));
  }

  // It puts the warnings on standard error.
  DataTable read(const std::filesystem::path& path) const {
    const Activity activity("reading " + files::display_name(path));
    DataTable table = read_data_table(path, *this);
    warn(table.warnings);
    return table;
  }
};

inline Flag data_argument(std::filesystem::path& target) {
  return positional(
      "DATA", "A CSV or TSV file with a header, or a FASTA or A2M alignment; .gz may follow, and - is standard input",
      target);
}

}  // namespace mrf::cli
