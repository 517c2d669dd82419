// It keeps to the plainest form of BIF, with a labelled row for each combination of the parents, which all readers
// take.
#include <fmt/ranges.h>

#include "host/files/output.h"
#include "host/files/text.h"
#include "host/formats/bayesian_network.h"
#include "host/formats/bif.h"
#include "host/formats/model_checks.h"

namespace mrf::formats {
namespace {

// In quotes only if it must be, since some readers take none. The format has no escapes.
std::string bif_word(std::string_view name, const std::filesystem::path& path) {
  if (name.find_first_of("\"\r\n") != name.npos || name.size() + 2 > Scanner::kMaxWordBytes) {
    throw Error(
        MRF_UNSUPPORTED,
        fmt::format("cannot write {}: the name \"{}\" is too long, or has a quotation mark or a line break; use .xml",
                    path.string(), files::excerpt(name)));
  }
  const bool is_plain = !name.empty() && name.find_first_of("{}()[],;| \t\f\v") == name.npos && name[0] != '/';
  return is_plain ? std::string(name) : fmt::format("\"{}\"", name);
}

}  // namespace

mrf_losses write_bif(const Model& model, const std::filesystem::path& path) {
  require_bayesian(model, path);
  const Graph graph = model.graph();
  const auto listed = [&](Names names) {
    for (std::string& name : names) name = bif_word(name, path);
    return fmt::to_string(fmt::join(names, ", "));
  };
  files::OutputFile file(path);
  file.write("network unknown {\n}\n");
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    Names states;
    while (states.size() < graph.cardinalities[variable])
      states.emplace_back(model.state_name(variable, states.size()));
    file.write(fmt::format("variable {} {{\n  type discrete [ {} ] {{ {} }};\n}}\n",
                           bif_word(model.variable_name(variable), path), states.size(), listed(states)));
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Family family(model, factor);
    Names parents;
    for (const uint32_t parent : family.parents) parents.emplace_back(model.variable_name(parent));
    file.write(fmt::format("probability ( {}{}{} ) {{\n", bif_word(model.variable_name(family.child), path),
                           parents.empty() ? "" : " | ", listed(parents)));
    for (size_t row = 0; row < family.rows.count(); ++row) {
      const std::string label =
          parents.empty() ? "table" : "(" + listed(states_of_row(model, family.parents, row)) + ")";
      file.write(fmt::format("  {} {};\n", label, family.probabilities(row, ", ")));
    }
    file.write("}\n");
  }
  file.commit();
  return losses_by_plain_tables(model);
}

}  // namespace mrf::formats
