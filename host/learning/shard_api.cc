// The calls of mrf/shard.h, but for those on conditional random fields.
#include "core/graph/factor_graph.h"
#include "core/training/named_structures.h"
#include "host/learning/checkpoint_file.h"
#include "host/learning/external_objective.h"
#include "host/learning/linear_form.h"
#include "host/learning/shard.h"
#include "host/learning/structures.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

// A part of a table may be empty.
bool has_weight(const mrf_rows* given) {
  const mrf_rows rows = c_options(&required(given, "rows"), "mrf_rows");
  return rows.weights == nullptr
             ? rows.count > 0
             : std::any_of(rows.weights, rows.weights + rows.count, [](double weight) { return weight != 0; });
}

struct TableSource {
  TableSource(const mrf_model& given, std::optional<MergedRows> merged)
      : model(given), form(*model), rows(std::move(merged)) {
    if (rows) example = form.example(*rows);
  }

  mrf_model model;
  LinearForm form;
  std::optional<MergedRows> rows;
  mrf_example example = {};
  const mrf_example* pointer = &example;
};

mrf_shard* shard_of_table(const mrf_host* host, const mrf_model& model, std::optional<MergedRows> rows,
                          ShardSource::Part part, const mrf_shard_options* options) {
  const auto table = std::make_shared<const TableSource>(model, std::move(rows));
  const mrf_training_data data = {.size = sizeof(mrf_training_data),
                                  .features = table->form.features(),
                                  .example_count = table->rows ? 1U : 0U,
                                  .examples = &table->pointer};
  return new mrf_shard(required(host, "host").value, {data, table, {}, part}, options);
}

}  // namespace

MRF_API mrf_status mrf_shard_new(const mrf_host* host, const mrf_training_data* data, const mrf_shard_options* options,
                                 mrf_shard** shard) {
  return guard([&] {
    mrf_shard*& made = required(shard, "shard");
    made =
        new mrf_shard(required(host, "host").value, {c_options(&required(data, "data"), "mrf_training_data")}, options);
  });
}

MRF_API mrf_status mrf_shard_of_rows(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                                     const mrf_shard_options* options, mrf_shard** shard) {
  return guard([&] {
    mrf_shard*& made = required(shard, "shard");
    const mrf_model& given = required(model, "model");
    std::optional<MergedRows> merged;
    if (has_weight(rows)) merged.emplace(*given, rows, false).refuse_forbidden(*given);
    made = shard_of_table(host, given, std::move(merged), ShardSource::kRowsAlone, options);
  });
}

MRF_API mrf_status mrf_shard_of_z(const mrf_host* host, const mrf_model* model, double row_weight,
                                  const mrf_shard_options* options, mrf_shard** shard) {
  return guard([&] {
    mrf_shard*& made = required(shard, "shard");
    made =
        shard_of_table(host, required(model, "model"), blank_row(**model, row_weight), ShardSource::kZAlone, options);
  });
}

MRF_API void mrf_shard_free(mrf_shard* shard) { delete shard; }

MRF_API const mrf_shard_facts* mrf_shard_get_facts(const mrf_shard* shard) { return &shard->facts(); }

MRF_API const char* mrf_shard_backends(mrf_shard* shard) {
  const char* names = "";
  guard([&] { names = shard->backends(); });
  return names;
}

MRF_API uint32_t mrf_shard_fingerprint(const mrf_shard* shard) { return digest_of_job(shard->job()); }

MRF_API mrf_status mrf_shard_sum(mrf_shard* shard, const double* weights, mrf_sums* sums) {
  return guard([&] {
    mrf_sums ours = c_options(&required(sums, "sums"), "mrf_sums");
    required(shard, "shard").sum(weights, ours);
    write_sized(ours, sums);
  });
}

MRF_API mrf_status mrf_shard_descend(mrf_shard* shard, const mrf_descent* descent, double* weights) {
  return guard(
      [&] { required(shard, "shard").descend(c_options(&required(descent, "descent"), "mrf_descent"), weights); });
}

MRF_API mrf_status mrf_minimise(const mrf_host* host, const mrf_objective* objective,
                                const mrf_training_options* options, double* weights, mrf_training_report** report) {
  return guard([&] {
    const Objective given(objective);
    const TrainingRun run(*required(host, "host").value, options);
    core::FactorGraph structure;
    structure.add_variable(1);
    const Graph graph = structure.view();
    const uint64_t no_terms = 0;
    const int32_t blank = MRF_UNOBSERVED;
    const mrf_features features = {
        .size = sizeof(mrf_features), .weight_count = given.weight_count, .term_starts = &no_terms};
    const auto row_of = [&](const double& weight) {
      return mrf_example{.size = sizeof(mrf_example),
                         .graph = &graph,
                         .attribute_starts = &no_terms,
                         .row_count = 1,
                         .rows = &blank,
                         .row_weights = &weight};
    };
    const mrf_example examples[] = {row_of(given.row_weight), row_of(given.held_out_row_weight)};
    const mrf_example* const pointers[] = {&examples[0], &examples[1]};
    const mrf_training_data data = {sizeof(mrf_training_data),
                                    given.conditional,
                                    &features,
                                    1,
                                    &pointers[0],
                                    given.held_out_row_weight != 0 ? 1U : 0U,
                                    &pointers[1]};
    auto made = run.train(data, weights, nullptr, &given);
    if (report != nullptr) *report = made.release();
  });
}

MRF_API mrf_status mrf_count_pairs(const mrf_host* host, const mrf_model* model, const mrf_rows* rows,
                                   double* pair_counts) {
  return guard([&] {
    const Graph graph = required(model, "model").graph();
    const std::span cardinalities(graph.cardinalities, graph.variable_count);
    const size_t total = c_array(pair_counts, core::pair_count_total(cardinalities), "pair_counts").size();
    std::fill_n(pair_counts, total, 0.0);
    if (!has_weight(rows)) return;
    const MergedRows merged(**model, rows, false);
    const Call call(*required(host, "host").value, nullptr, HUGE_VAL);
    core::count_pairs(call.context(), cardinalities, merged.states(), merged.weights(), pair_counts);
  });
}

MRF_API mrf_status mrf_named_structure(const mrf_model* model, const char* structure, const double* pair_counts,
                                       mrf_model** structured) {
  return make(structured, "structured", [&] {
    const Graph graph = required(model, "model").graph();
    const auto edges = core::structure_edges(&required(structure, "structure"),
                                             {graph.cardinalities, graph.variable_count}, pair_counts);
    return with_edges(**model, edges, fmt::format("the structure \"{}\"", structure));
  });
}

}  // namespace mrf::runtime
