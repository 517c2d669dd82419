#include "host/conformance/training_case.h"

#include <boost/random/discrete_distribution.hpp>
#include <cmath>

#include "core/random.h"
#include "host/conformance/guard_bands.h"
#include "host/conformance/oracle.h"
#include "mrf/plugin/inference.hpp"

namespace mrf::conformance {
namespace {

class OracleBackend {
 public:
  struct State {};

  OracleBackend(const plugin::Problem& problem, plugin::Context /*context*/)
      : shape_({problem.graph->cardinalities, problem.graph->cardinalities + problem.graph->variable_count}) {
    problem.require_outputs_within(MRF_LOG_Z | MRF_MARGINALS | MRF_COUNTS);
    const Graph graph(problem.graph);
    for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
      if (graph.factor_tables[factor] < shape_.graph().table_count) {
        shape_.structure.add_factor(graph.scope(factor), graph.factor_tables[factor]);
      } else {
        shape_.structure.add_factor(graph.scope(factor));
      }
    }
  }

  // Dear enough that every run may have a shard of its own.
  mrf_estimate estimate() const { return {.size = sizeof(mrf_estimate), .kind = MRF_KIND_EXACT, .seconds = 1e-3}; }
  State new_state(plugin::Context /*context*/) const { return {}; }

  void run(plugin::Context /*context*/, State& /*state*/, const mrf_query& query, mrf_answer& answer) const {
    Case model = shape_;
    model.log_tables.assign(query.log_tables, query.log_tables + model.graph().entry_total());
    if (query.evidence != nullptr) std::copy_n(query.evidence, model.evidence.size(), model.evidence.begin());
    const Reply reply = brute_force(model);
    answer.outputs = query.outputs;
    answer.quality = MRF_EXACT;
    answer.log_z = reply.answer.log_z;
    if ((query.outputs & MRF_COUNTS) != 0) std::copy(reply.counts.begin(), reply.counts.end(), answer.counts);
    if ((query.outputs & MRF_MARGINALS) != 0)
      std::copy(reply.marginals.begin(), reply.marginals.end(), answer.marginals);
  }

 private:
  Case shape_;
};

void draw_rows(Case truth, core::Random& random, size_t count, double missing, TrainingCase::Example& example) {
  if (count == 0) return;  // The model may be too wide to list.
  std::fill(truth.evidence.begin(), truth.evidence.end(), MRF_UNOBSERVED);
  std::vector<std::vector<int32_t>> assignments;
  std::vector<double> measures;
  for_each_assignment(truth, [&](const std::vector<int32_t>& assignment, double log_measure) {
    assignments.push_back(assignment);
    measures.push_back(std::exp(log_measure));
  });
  const boost::random::discrete_distribution<size_t> pick(measures);
  for (size_t row = 0; row < count; ++row) {
    for (const int32_t state : assignments[pick(random)]) {
      example.rows.push_back(random.uniform() < missing ? MRF_UNOBSERVED : state);
    }
    example.row_weights.push_back(0.5 + random.uniform());
  }
}

}  // namespace

const mrf_inference* oracle_backend() {
  static constexpr mrf_inference kCalls = plugin::Inference<OracleBackend>::interface();
  return &kCalls;
}

TrainingCase TrainingCase::random(uint64_t seed, size_t example_count, double missing, const Case* model) {
  core::Random random(seed, 1);
  TrainingCase made;
  made.weight_count = 2 + random.below(12);
  for (size_t index = 0; index < example_count; ++index) {
    Example example{model != nullptr ? *model : random_case(random(), {.spread = 0.5, .zeros = 0.1}, 5)};
    const Graph graph = example.model.graph();
    for (uint32_t table = 0; table < graph.table_count; ++table) {
      for (uint32_t attribute = random.below(3); attribute > 0; --attribute) {
        example.attributes.push_back(made.term_starts.size() - 1);
        example.values.push_back(2 * random.uniform() - 1);
        for (uint32_t term = random.below(4); term > 0; --term) {
          made.entries.push_back(random.below(graph.table_starts[table + 1] - graph.table_starts[table]));
          made.term_weights.push_back(random.below(made.weight_count));
          made.coefficients.push_back(4 * random.uniform() - 2);
        }
        made.term_starts.push_back(made.entries.size());
      }
      example.attribute_starts.push_back(example.attributes.size());
    }
    draw_rows(example.model, random, 1 + random.below(6), missing, example);
    made.examples.push_back(std::move(example));
  }
  return made;
}

TrainingCase TrainingCase::table(const Case& truth, uint64_t seed, size_t row_count, double missing) {
  core::Random random(seed, 2);
  TrainingCase made;
  Example example{truth};
  const Graph graph = truth.graph();
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    for (size_t entry = graph.table_starts[table]; entry < graph.table_starts[table + 1]; ++entry) {
      if (std::isinf(truth.log_tables[entry])) continue;
      example.model.log_tables[entry] = 0;
      made.entries.push_back(entry - graph.table_starts[table]);
      made.term_weights.push_back(made.weight_count++);
      made.coefficients.push_back(1);
    }
    made.term_starts.push_back(made.entries.size());
    example.attributes.push_back(table);
    example.values.push_back(1);
    example.attribute_starts.push_back(table + 1);
  }
  draw_rows(truth, random, row_count, missing, example);
  made.examples.push_back(std::move(example));
  return made;
}

Case TrainingCase::model_at(const Example& example, std::span<const double> weights) const {
  Case model = example.model;
  std::fill(model.evidence.begin(), model.evidence.end(), MRF_UNOBSERVED);
  const Graph graph = model.graph();
  for (uint32_t table = 0; table < graph.table_count; ++table) {
    for (size_t at = example.attribute_starts[table]; at < example.attribute_starts[table + 1]; ++at) {
      for (size_t term = term_starts[example.attributes[at]]; term < term_starts[example.attributes[at] + 1]; ++term) {
        model.log_tables[graph.table_starts[table] + entries[term]] +=
            example.values[at] * coefficients[term] * weights[term_weights[term]];
      }
    }
  }
  return model;
}

double TrainingCase::negative_log_likelihood(std::span<const double> weights) const {
  double sum = 0;
  for (const Example& example : examples) {
    Case model = model_at(example, weights);
    const double log_z = brute_force(model).answer.log_z;
    for (size_t row = 0; row < example.row_weights.size(); ++row) {
      std::copy_n(example.rows.data() + row * model.evidence.size(), model.evidence.size(), model.evidence.begin());
      sum += example.row_weights[row] * (log_z - brute_force(model).answer.log_z);
    }
  }
  return sum;
}

plugin::Job TrainingCase::job() {
  features_ = {sizeof(mrf_features), weight_count,   static_cast<uint32_t>(term_starts.size() - 1),
               term_starts.data(),   entries.data(), term_weights.data(),
               coefficients.data()};
  pointers_.clear();
  for (const auto* group : {&examples, &held_out}) {
    for (const Example& example : *group) {
      views_.push_back({sizeof(mrf_example), &graphs_.emplace_back(example.model.graph()),
                        example.model.log_tables.data(), example.attribute_starts.data(), example.attributes.data(),
                        example.values.data(), example.row_weights.size(), example.rows.data(),
                        example.row_weights.data()});
      pointers_.push_back(&views_.back());
    }
  }
  listener_ = {sizeof(mrf_listener), this,
               [](const mrf_listener* listener, const mrf_iteration* iteration) {
                 auto& self = *static_cast<TrainingCase*>(listener->host);
                 self.iterations.push_back(*iteration);
                 self.after_iteration();
                 return 0;
               },
               [](const mrf_listener* listener, const uint8_t* bytes, uint64_t length) -> mrf_status {
                 static_cast<TrainingCase*>(listener->host)->checkpoint.assign(bytes, bytes + length);
                 return MRF_OK;
               }};
  const mrf_job job = {.size = sizeof(mrf_job),
                       .features = &features_,
                       .example_count = examples.size(),
                       .examples = pointers_.data(),
                       .held_out_count = held_out.size(),
                       .held_out = pointers_.data() + examples.size(),
                       .tolerance = 1e-11,
                       .backend = oracle_backend(),
                       .memory_limit = uint64_t{1} << 30,
                       .time_limit = 60,
                       .listener = &listener_,
                       .wants_checkpoints = 1};
  return plugin::Job(&job);
}

Trained trained(const plugin::Job& job, const std::function<void(mrf_outcome&)>& train) {
  GuardedArray<double> weights("weights", job.features->weight_count);
  GuardedStruct<mrf_outcome> outcome("outcome", false);
  outcome->weights = weights.data();
  train(*outcome.get());
  require(outcome->weights == weights.data(), "it changed where the outcome's weights point");
  Trained result{outcome.contents(), weights.contents()};
  result.outcome.weights = result.weights.data();
  return result;
}

}  // namespace mrf::conformance
