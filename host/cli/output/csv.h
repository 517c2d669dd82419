// Names in CSV.
#pragma once

#include <string>
#include <string_view>

namespace mrf::cli {

// As our reader takes it back and a spreadsheet shows it: in quotes if it needs them, and never a formula.
std::string csv_cell(std::string_view name);

// Whether that is the name as it stands, as it mostly is.
bool is_plain_cell(std::string_view name);

}  // namespace mrf::cli
