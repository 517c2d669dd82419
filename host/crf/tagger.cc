#include "host/crf/tagger.h"

#include <algorithm>
#include <cmath>

#include "core/log_space.h"
#include "host/files/text.h"
#include "host/runtime/arguments.h"
#include "mrf/library.hpp"

namespace mrf::runtime::crf {
namespace {

constexpr double kExpectedNodes = 1e5;
constexpr size_t kNodesToJudge = 20;

core::Slots slots_of(const Field& field) {
  std::vector<core::Slots::Usage> usage(field.dictionary.size());
  for (uint32_t attribute = 0; attribute < usage.size(); ++attribute) {
    usage[attribute].table_size = field.schema.entry_count(field.dictionary.group(attribute));
  }
  return {field.features(), usage};
}

}  // namespace

Tagger::Tagger(std::shared_ptr<Host> host, std::shared_ptr<const Field> field, const mrf_backend_options& options)
    : field_(std::move(field)), backend_(LiveBackend::open(std::move(host), options)), slots_(slots_of(*field_)) {
  slots_.clear(packed_weights_);
  const Call call(backend_->host(), nullptr, HUGE_VAL);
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
  const Call call(backend_->host(), request.monitor, budget().time_limit);
  call.run([&] {
    find_best(request, evidence, call.context());
    if (request.probabilities != 0 || request.marginals != 0) find_probabilities(request, evidence, call.context());
  });
  return tagging_;
}

double Tagger::log_likelihood(const mrf_crf_input& input, const mrf_crf_request& request) {
  if (observe(input)) return core::kLogZero;
  const Call call(backend_->host(), request.monitor, budget().time_limit);
  const auto log_z = [&](const int32_t* evidence) {
    auto answer = sized<mrf_answer>();
    call.run([&] { ask(MRF_LOG_Z, evidence, request.seed, call.context(), answer); });
    return answer.log_z;
  };
  try {
    const bool complete = std::ranges::count(evidence_, MRF_UNOBSERVED) == 0;
    const double log_measure =
        complete ? graph().log_measure(log_tables_.data(), evidence_.data()) : log_z(evidence_.data());
    return std::min(0.0, log_measure - log_z(nullptr));
  } catch (const Error& error) {
    if (error.status() != MRF_UNSUPPORTED) throw;
    return NAN;
  }
}

// Words that are new are ordinary in a sequence or a graph. But a whole input may be spelled for another reader.
void Tagger::warn_of_unknown_attributes() {
  if (schema().is_table()) {
    for (const std::string_view name : encoding_.unknown_names()) {
      if (const auto warning = misspellings_.warning_for(name, field_->dictionary)) digest_.runs.warn(*warning);
    }
    return;
  }
  if (nodes_seen_ >= kNodesToJudge) return;
  for (const std::string_view name : encoding_.unknown_names()) {
    if (const auto warning = warning_for_separator(name, field_->dictionary)) return digest_.runs.warn(*warning);
  }
  knows_an_attribute_ = knows_an_attribute_ || encoding_.knows_a_node_attribute();
  nodes_seen_ += encoding_.topology().node_count;
  if (nodes_seen_ < kNodesToJudge || knows_an_attribute_) return;
  for (uint32_t number = 0; number < field_->dictionary.size(); ++number) {
    if (field_->dictionary.group(number) != 0) continue;
    return digest_.runs.warn(
        fmt::format(R"(The model knows no attribute of the first {} items. It has attributes such as "{}".)",
                    nodes_seen_, files::excerpt(field_->dictionary.name(number))));
  }
}

void Tagger::fill_tables(const mrf_crf_input& input) {
  encoding_.read(schema(), field_->dictionary, input);
  if (digest_.runs.warnings.empty()) warn_of_unknown_attributes();
  lists_.clear();
  encoding_.append_to(lists_);
  programs_ = backend_->current();
  structure_ = structures_.find(encoding_.topology(), [&] {
    return std::make_shared<const core::Structure>(schema().graph_of(encoding_.topology(), budget().memory_limit));
  });
  log_tables_.resize(graph().entry_total() + core::kEntryPadding);
  const mrf_example example = lists_.example(&graph(), 0);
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
  if (count * (sizeof(int32_t) * graph().variable_count + sizeof(double)) > budget().memory_limit) {
    fail(MRF_TOO_LARGE, "{} labellings need more memory than the limit; ask for fewer", count);
  }
  best_.resize(count * graph().variable_count);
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
    marginals_.resize(graph().state_total());
    tagging_.marginals = answer.marginals = marginals_.data();
    tagging_.marginal_starts = graph().state_starts;
  }
  ask((request.marginals != 0 ? MRF_MARGINALS : 0) | (request.probabilities != 0 ? MRF_LOG_Z : 0), evidence,
      request.seed, context, answer);
  if (request.probabilities == 0) return;
  for (double& log : log_probabilities_) log = std::min(0.0, log - answer.log_z);
  tagging_.log_probabilities = log_probabilities_.data();
}

// The inputs that are expected share the planned time. But a topology may well come only once, so unless the caller
// knows better, its program is planned as for one run, which buys little search.
core::Workload Tagger::workload() const {
  const double given = budget().given.run_count;
  const double inputs = std::max(1.0, given > 0 ? given : kExpectedNodes / graph().variable_count);
  return {given > 0 ? inputs : 1, std::max(budget().planned_seconds / inputs, structure_->least_seconds_per_run())};
}

void Tagger::ask(mrf_outputs outputs, const int32_t* evidence, uint64_t seed, Context context, mrf_answer& answer) {
  const core::Signature signature = {
      .structure = structure_.get(),
      .outputs = outputs,
      .workload = workload(),
      .best_count = static_cast<uint32_t>(outputs == MRF_BEST ? log_probabilities_.size() : 0)};
  const core::Lease lease(programs_->cache, signature, evidence, context);
  digest_.add(lease.program());
  lease.run(context, {sizeof(mrf_query), outputs, log_tables_.data(), evidence, nullptr, seed}, answer, digest_.runs);
  worst_ = std::max(worst_, answer.quality);
  warnings_ = digest_.warnings(worst_);
  if (answer.quality > tagging_.quality) {
    tagging_.quality = answer.quality;
    tagging_.backend = lease.program().name();
  }
}

MRF_API mrf_status mrf_crf_tagger_open(const mrf_host* host, const mrf_crf* model, const mrf_backend_options* options,
                                       mrf_crf_tagger** tagger) {
  return make(tagger, "tagger", [&] {
    return mrf_crf_tagger(required(host, "host").value, required(model, "model").value,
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
