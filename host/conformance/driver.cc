#include "host/conformance/driver.h"

#include <algorithm>

#include "core/execution/outputs.h"

namespace mrf::conformance {
namespace {

template <class T>
const T* or_null(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

}  // namespace

Driver::Driver(const mrf_plugin& plugin, Case model, Question question, uint32_t state_count)
    : context(question.threads),
      model_(std::move(model)),
      question_(std::move(question)),
      graph_(model_.graph()),
      options_(option_values(plugin, question_.options)),
      problem_("problem", question_.longer_structs) {
  const auto* backend = static_cast<const mrf_inference*>(
      plugin.find(graph_.factor_weights != nullptr ? MRF_WEIGHTED_INFERENCE_ID : MRF_INFERENCE_ID));
  if (backend == nullptr) throw Error(MRF_UNSUPPORTED, "it takes no factor weights");
  calls_ = read_sized(backend);
  fill_problem(state_count);
  GuardedStruct<mrf_estimate> cost("estimate", question_.longer_structs);
  mrf_program* program = nullptr;
  context.check(calls_.estimate(backend, context.get(), problem_.get(), cost.get(), &program));
  program_ = {program, calls_.free_program};
  estimate = cost.contents();
}

void Driver::fill_problem(uint32_t state_count) {
  for (const auto& scope : question_.joints) {
    joint_scopes_.insert(joint_scopes_.end(), scope.begin(), scope.end());
    joint_starts_.push_back(joint_scopes_.size());
  }
  problem_->outputs = question_.outputs;
  problem_->graph = &graph_;
  problem_->options = options_.data();
  problem_->joint_count = question_.joints.size();
  problem_->joint_starts = joint_starts_.data();
  problem_->joint_scopes = joint_scopes_.data();
  problem_->best_count = question_.best_count;
  problem_->maximised_count = question_.maximised.size();
  problem_->maximised = question_.maximised.data();
  problem_->memory_limit = question_.memory_limit;
  problem_->time_limit = question_.time_limit;
  problem_->run_count = question_.run_count;
  problem_->state_count = state_count;
  problem_->table_promise = question_.table_promise;
  problem_->log_tables = model_.log_tables.data();
  problem_->evidence = or_null(question_.promised_evidence);
  problem_->batch_size = question_.batch_size;
}

Driver::State Driver::new_state() {
  if (!compiled_ && calls_.compile != nullptr) context.check(calls_.compile(program_.get(), context.get()));
  compiled_ = true;
  mrf_state* made = nullptr;
  context.check(calls_.new_state(program_.get(), context.get(), &made));
  return {made, calls_.free_state};
}

mrf_state* Driver::state() {
  if (state_ == nullptr) state_ = new_state();
  return state_.get();
}

Reply Driver::run(const Case& model, const Question& question, mrf_state* state, const RecordingContext& caller) const {
  const auto asked = [&](mrf_outputs output) { return (question.outputs & output) != 0; };
  size_t joint_total = 0;
  for (const auto& scope : question_.joints) joint_total += graph_.table_size(scope);
  GuardedArray<double> marginals("marginals", graph_.state_total(), asked(MRF_MARGINALS));
  GuardedArray<double> errors("marginal_errors", graph_.state_total(), asked(MRF_MARGINALS));
  GuardedArray<double> counts("counts", graph_.entry_total(), asked(MRF_COUNTS));
  GuardedArray<double> joints("joints", joint_total, asked(MRF_JOINTS));
  GuardedArray<int32_t> best("best", size_t{question_.best_count} * graph_.variable_count, asked(MRF_BEST));
  GuardedArray<double> measures("best_log_measures", question_.best_count, asked(MRF_BEST));
  GuardedArray<int32_t> samples("samples", question.sample_count * graph_.variable_count, asked(MRF_SAMPLES));
  GuardedArray<double> product("hessian_product", graph_.entry_total(), asked(MRF_HESSIAN_PRODUCT));

  GuardedStruct<mrf_answer> answer("answer", question_.longer_structs);
  answer->marginals = marginals.data();
  answer->marginal_errors = errors.data();
  answer->counts = counts.data();
  answer->joints = joints.data();
  answer->best = best.data();
  answer->best_log_measures = measures.data();
  answer->samples = samples.data();
  answer->hessian_product = product.data();
  const auto room = core::arrays_of(*answer.get());

  const bool observed =
      std::any_of(model.evidence.begin(), model.evidence.end(), [](int32_t seen) { return seen >= 0; });
  GuardedStruct<mrf_query> query("query", question_.longer_structs);
  query->outputs = question.outputs;
  query->log_tables = model.log_tables.data();
  query->evidence = observed ? model.evidence.data() : nullptr;
  query->start = or_null(question.start);
  query->seed = question.seed;
  query->sample_count = question.sample_count;
  query->continues = question.continues ? 1 : 0;
  const std::vector<double> direction = question.direction(asked(MRF_HESSIAN_PRODUCT) ? graph_.entry_total() : 0);
  query->direction = or_null(direction);

  caller.check(calls_.run(program_.get(), caller.get(), state, query.get(), answer.get()));
  require(core::arrays_of(*answer.get()) == room, "it changed where the answer's arrays point");
  return {answer.contents(), marginals.contents(), errors.contents(),  counts.contents(), joints.contents(),
          best.contents(),   measures.contents(),  samples.contents(), product.contents()};
}

std::vector<uint8_t> Driver::save_state() {
  std::vector<uint8_t> bytes(calls_.save_state(program_.get(), state(), nullptr, 0));
  calls_.save_state(program_.get(), state(), bytes.data(), bytes.size());
  return bytes;
}

void Driver::load_state(const std::vector<uint8_t>& bytes) {
  context.check(calls_.load_state(program_.get(), context.get(), state(), bytes.data(), bytes.size()));
}

mrf_status status_of(const std::function<void()>& body) {
  return to_status(body, [](const char*) {});
}

}  // namespace mrf::conformance
