// Data tables, transition matrices, and the checkpoints of a fit.
#include <fmt/format.h>
#include <google/protobuf/unknown_field_set.h>

#include <boost/crc.hpp>
#include <cmath>
#include <set>
#include <sstream>

#include "host/cli/chain/transition_file.h"
#include "host/cli/output/csv.h"
#include "host/files/text.h"
#include "host/records/record_reader.h"
#include "mrf/data_table.hpp"
#include "mrf/formats.hpp"
#include "tests/fuzz/target.h"

namespace mrf::fuzz {
namespace {

Seeds table_seeds() {
  return {"Rain,Wet,n\nno,no,3\nyes,?,1.5\n\"yes\",yes,0\n",
          "A title\r\n\r\n;Wet;Rain;note;n\r\n1;no;NA;\"a;\"\"b\"\"\r\nc\";2,5\r\n2;yes;yes;'=x;1.200\r\n"};
}

void fit_table(const Path& path) {
  const DataTable table = read_data_table(path, {.weight_column = "n"});
  if (table.model.graph().state_total() > 30) return;
  const Fitted fitted = fit(host(), table.model, table.rows,
                            {.structure = "tree", .training = {.backend = small_budget(), .max_iterations = 2}});
  surely([&] { Model::from_bytes(fitted.model.to_bytes()); });
}

void select_from_alignment(const Path& path) {
  const DataTable table = read_data_table(path, {.keeps_order = true});
  require(table.row_names.size() == table.file_rows, "each sequence has a name");
  if (table.model.graph().variable_count > 4) return;
  fit(host(), table.model, table.rows,
      {.training = {.backend = small_budget(), .max_iterations = 2}, .selection = SelectionOptions(), .reweight = 1});
}

void score_table(const Path& path) {
  static const Model rain = read_model(example("rain.json"));
  const DataTable table = read_data_table(path, {.model = rain, .weight_column = "n", .keeps_order = true});
  require(score(host(), rain, table.rows).mean < 1e-9, "a mean log-likelihood is not above 0");
}

// The file is a width, and then cells between NULs. They are written as the program writes names, and must come back.
void round_trip_cells(const Path& path) {
  std::istringstream parts(files::read_file(path));
  const size_t width = 1 + (parts.get() & 3);
  Names cells;
  for (std::string cell; std::getline(parts, cell, '\0');) {
    if (!cell.empty() && files::is_text(cell)) cells.push_back(cell);
  }
  cells.resize(cells.size() / width * width);
  if (cells.empty() || std::set(cells.begin(), cells.begin() + width).size() < width) return;
  std::string text;
  for (size_t cell = 0; cell < cells.size(); ++cell)
    text += cli::csv_cell(cells[cell]) + ((cell + 1) % width ? ',' : '\n');
  surely([&] {
    records::RecordReader reader(scratch().write("cells.csv", text));
    Names found = reader.header();
    while (const auto record = reader.next()) found.insert(found.end(), record->begin(), record->end());
    require(found == cells, "these cells come back:\n" + text);
  });
}

void use_matrix(const Path& path) {
  const cli::NamedChain chain = cli::read_transitions(path);
  for (const double entry : chain.matrix.entries) require(entry >= 0 && entry <= 1, "an entry is a probability");
  for (const cli::ClosedClass& closed : cli::closed_classes(chain.matrix)) {
    for (const double share : closed.stationary) require(share >= 0 && share < 1.001, "a share is a probability");
  }
}

// Writes the checkpoint if there is none, and otherwise takes two more steps from it.
void fit_with_checkpoint(const std::string& method, const Path& checkpoint) {
  static const Model rain = read_model(example("rain.json"));
  static const Model lawn = read_model(example("lawn.bif"));
  FitOptions options{.training = {.backend = small_budget(), .checkpoint = checkpoint, .resume = true},
                     .method = method};
  options.training.max_iterations = std::filesystem::exists(checkpoint) ? 5 : 3;
  if (method == "stochastic") options.training.backend.name = "gibbs";
  const Fitted fitted = method == "auto" ? fit(host(), lawn, {{0, 0, -1, 1, -1, 1, 0, 1}}, options)
                                         : fit(host(), rain, {{0, 0, 1, 1, 0, 1}, {5, 2, 1}}, options);
  surely([&] { Model::from_bytes(fitted.model.to_bytes()); });
}

std::string new_checkpoint(const std::string& method) {
  std::filesystem::remove(scratch() / "new");
  fit_with_checkpoint(method, scratch() / "new");
  return scratch().read("new");
}

// Hardly any change to a checkpoint gets past its seal. So that the trainer's own reader is tried too, this target's
// file is the trainer's state alone, which it seals.
Target state_target(const std::string& method) {
  constexpr int kState = 4, kSeal = 2047, kStateDigest = 1;  // The fields of checkpoint.proto.
  const auto seeds = [=] {
    google::protobuf::UnknownFieldSet fields;
    fields.ParseFromString(new_checkpoint(method));
    Seeds states;
    for (int field = 0; field < fields.field_count(); ++field) {
      if (fields.field(field).number() == kState) states.push_back(fields.field(field).length_delimited());
    }
    return states;
  };
  const auto resume = [=](const Path& path) {
    static const std::string sound = new_checkpoint(method);
    const std::string state = files::read_file(path);
    boost::crc_32_type digest;
    digest.process_bytes(state.data(), state.size());
    google::protobuf::UnknownFieldSet seal, later_fields;  // A field that comes again replaces the first.
    seal.AddFixed32(kStateDigest, digest.checksum());
    later_fields.AddLengthDelimited(kState, state);
    seal.SerializeToString(later_fields.AddLengthDelimited(kSeal));
    std::string tail;
    later_fields.SerializeToString(&tail);
    // A sealed state counts as the trainer's own work, so the host may blame the trainer for a NaN in it.
    guard([&] { fit_with_checkpoint(method, scratch().write("sealed", sound + tail)); });
  };
  return {method + ".state", seeds, resume};
}

}  // namespace

std::vector<Target> table_targets() {
  using namespace std::string_literals;
  return {{"fit.csv", table_seeds, fit_table},
          {"score.csv", table_seeds, score_table},
          {"family.a2m",
           [] {
             return Seeds{">a b\nMKa-\n>c\n.ME\nX*\n>d\nWEL\n", ";\n>a\nACGU\n>b\nAC?T\n>c\nTTT-"};
           },
           select_from_alignment},
          {"cells", [] { return Seeds{"1a,b\0=\"c\"\0 <d>\r\n\0'-e;f"s}; }, round_trip_cells},
          {"matrix.csv",
           [] {
             return Seeds{example_text("weather.csv"), "0;1\n0,5;0,5\n"};
           },
           use_matrix},
          {"checkpoint", [] { return Seeds{new_checkpoint("lbfgs")}; },
           [](const Path& path) { fit_with_checkpoint("lbfgs", path); }},
          state_target("lbfgs"),
          state_target("auto"),
          state_target("ipf"),
          state_target("stochastic")};
}

}  // namespace mrf::fuzz
