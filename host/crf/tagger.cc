#include "host/crf/tagger.h"

#include <algorithm>
#include <cmath>

#include "core/log_space.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime::crf {
namespace {

constexpr size_t kMostWarnings = 5;

core::Slots slots_of(const Field& field) {
  std::vector<core::Slots::Usage> usage(field.dictionary.size());
  for (uint32_t attribute = 0; attribute < usage.size(); ++attribute) {
    usage[attribute].table_size = field.schema.entry_count(field.dictionary.group(attribute));
  }
  return {field.features(), usage};
}

}  // namespace

Tagger::Tagger(std::shared_ptr<const Host> host, std::shared_ptr<const Field> field, const mrf_backend_options& options)
    : host_(std::move(host)),
      field_(std::move(field)),
      programs_(field_->schema, Backend(*host_, options), options.run_count),
      slots_(slots_of(*field_)) {
  slots_.clear(packed_weights_);
  const Call call(*host_, nullptr, HUGE_VAL);
  slots_.pack(call.context(), field_->weights, packed_weights_.data());
}

const mrf_crf_tagging& Tagger::tag(const mrf_crf_input& input, const mrf_crf_request& request) {
  fill_tables(input);
  tagging_ = sized<mrf_crf_tagging>();
  tagging_.node_count = input.node_count;
  if (const auto node = request.fixes_labels != 0 ? observe(input) : std::nullopt) {
    const NameList& labels = schema().targets[schema().target_of(*node)].labels;
    fail(MRF_INVALID, "the label \"{}\" cannot be fixed; the model has {}", label_of(input, *node),
         listing(labels.size(), [&](size_t label) { return labels[label]; }));
  }
  const int32_t* evidence = request.fixes_labels != 0 ? evidence_.data() : nullptr;
  const Call call(*host_, request.monitor, programs_.budget().time_limit);
  call.run([&] {
    find_best(request, evidence, call.context());
    if (request.probabilities != 0 || request.marginals != 0) find_probabilities(request, evidence, call.context());
  });
  return tagging_;
}

double Tagger::log_likelihood(const mrf_crf_input& input, const mrf_crf_request& request) {
  if (observe(input)) return core::kLogZero;
  const Call call(*host_, request.monitor, programs_.budget().time_limit);
  const auto log_z = [&](const int32_t* evidence) {
    auto answer = sized<mrf_answer>();
    call.run([&] { ask(MRF_LOG_Z, evidence, request.seed, call.context(), answer); });
    return answer.log_z;
  };
  try {
    const bool complete = std::ranges::count(evidence_, MRF_UNOBSERVED) == 0;
    const double log_measure =
        complete ? graph_->log_measure(log_tables_.data(), evidence_.data()) : log_z(evidence_.data());
    return std::min(0.0, log_measure - log_z(nullptr));
  } catch (const Error& error) {
    if (error.status() != MRF_UNSUPPORTED) throw;
    return NAN;
  }
}

void Tagger::fill_tables(const mrf_crf_input& input) {
  encoding_.read(schema(), field_->dictionary, input);
  lists_.clear();
  encoding_.append_to(lists_);
  graph_ = &programs_.select(encoding_.form());
  log_tables_.resize(graph_->entry_total() + core::kEntryPadding);
  const mrf_example example = lists_.example(graph_, 0);
  packed_.assign(slots_, plugin::Example(&example));
  packed_.fill_tables(packed_weights_.data(), log_tables_.data());
}

std::optional<uint32_t> Tagger::observe(const mrf_crf_input& input) {
  evidence_.assign(input.node_count, MRF_UNOBSERVED);
  for (uint32_t node = 0; node < input.node_count; ++node) {
    if (label_of(input, node) == nullptr) continue;
    const auto label = schema().targets[schema().target_of(node)].labels.find(label_of(input, node));
    if (!label) return node;
    evidence_[node] = static_cast<int32_t>(*label);
  }
  return std::nullopt;
}

void Tagger::find_best(const mrf_crf_request& request, const int32_t* evidence, Context context) {
  const uint64_t count = std::max(request.best_count, 1U);
  if (count * (sizeof(int32_t) * graph_->variable_count + sizeof(double)) > programs_.budget().memory_limit) {
    fail(MRF_TOO_LARGE, "{} labellings need more memory than the limit; ask for fewer", count);
  }
  best_.resize(count * graph_->variable_count);
  log_probabilities_.resize(count);
  auto answer = sized<mrf_answer>();
  answer.best = best_.data();
  answer.best_log_measures = log_probabilities_.data();
  ask(MRF_BEST, evidence, request.seed, context, answer);
  tagging_.best = best_.data();
  tagging_.best_count = answer.best_count;
}

void Tagger::find_probabilities(const mrf_crf_request& request, const int32_t* evidence, Context context) {
  auto answer = sized<mrf_answer>();
  if (request.marginals != 0) {
    marginals_.resize(graph_->state_total());
    tagging_.marginals = answer.marginals = marginals_.data();
    tagging_.marginal_starts = graph_->state_starts;
  }
  ask((request.marginals != 0 ? MRF_MARGINALS : 0) | (request.probabilities != 0 ? MRF_LOG_Z : 0), evidence,
      request.seed, context, answer);
  if (request.probabilities == 0) return;
  for (double& log : log_probabilities_) log = std::min(0.0, log - answer.log_z);
  tagging_.log_probabilities = log_probabilities_.data();
}

void Tagger::ask(mrf_outputs outputs, const int32_t* evidence, uint64_t seed, Context context, mrf_answer& answer) {
  const auto& [program, state] =
      programs_.runner(outputs, outputs == MRF_BEST ? log_probabilities_.size() : 0, context);
  auto query = sized<mrf_query>();
  query.outputs = outputs;
  query.log_tables = log_tables_.data();
  query.evidence = evidence;
  query.seed = seed;
  // Each form has a program, and they differ only in their figures.
  if (!program->notes.warnings.empty() && heard_.emplace(program->name()).second) {
    for (const std::string& sentence : program->notes.warnings) notes_.warn(sentence);
  }
  program->run(context, state.get(), query, answer, notes_);
  if (notes_.warnings.size() > kMostWarnings) notes_.warnings.resize(kMostWarnings);
  if (answer.quality > tagging_.quality) {
    tagging_.quality = answer.quality;
    tagging_.backend = program->name();
  }
}

MRF_API mrf_status mrf_crf_tagger_open(const mrf_host* host, const mrf_crf* model, const mrf_backend_options* options,
                                       mrf_crf_tagger** tagger) {
  return guard([&] {
    mrf_crf_tagger*& opened = required(tagger, "tagger");
    opened = new mrf_crf_tagger(required(host, "host").value, required(model, "model").value,
                                c_options(options, "mrf_backend_options"));
  });
}

MRF_API void mrf_crf_tagger_free(mrf_crf_tagger* tagger) { delete tagger; }

MRF_API mrf_status mrf_crf_tag(mrf_crf_tagger* tagger, const mrf_crf_input* input, const mrf_crf_request* request,
                               const mrf_crf_tagging** tagging) {
  return guard([&] {
    required(tagging, "tagging") =
        &required(tagger, "tagger").tag(c_options(input, "mrf_crf_input"), c_options(request, "mrf_crf_request"));
  });
}

MRF_API const char* mrf_crf_tagger_warning(const mrf_crf_tagger* tagger, uint32_t index) {
  return index < tagger->warnings().size() ? tagger->warnings()[index].c_str() : nullptr;
}

}  // namespace mrf::runtime::crf
