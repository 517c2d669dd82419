// The flags that settle what a table's file leaves in doubt.
#pragma once

#include "host/cli/flags/flag.h"
#include "mrf/table_dialect.hpp"

namespace mrf::cli {

Flags dialect_flags(TableDialect& dialect);

}  // namespace mrf::cli
