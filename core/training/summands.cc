#include "core/training/summands.h"

#include <map>

namespace mrf::core {

constexpr mrf_estimate kNoCost = {.size = sizeof(mrf_estimate), .kind = MRF_KIND_EXACT};

Signature signature_of(const Structure& structure, mrf_outputs outputs, Workload workload) {
  return {&structure, outputs, structure.log_tables() != nullptr ? MRF_ZEROS_STAY : MRF_TABLES_VARY, workload};
}

Summands::Summands(Context context, ProgramCache& cache, const TrainingJob& job, Examples examples, mrf_outputs outputs,
                   double evaluations) {
  // A checkpoint lists a sampler's chains in this order.
  std::vector<Group> groups = group(context, cache, job, examples, outputs, evaluations);
  std::ranges::sort(groups, {}, [](const Group& each) { return each.places.front(); });
  for (Group& each : groups) {
    context.throw_if_stopped();
    const mrf_estimate cost = each.signature.outputs != 0 ? cache.plan(each.signature, context) : kNoCost;
    const size_t most_rows = each.signature.workload.batch_size > 1 ? rows_per_call(cost.seconds) : 1;
    programs_.push_back({std::move(each.signature), cost});
    for (auto first = each.places.begin(), end = first; first != each.places.end(); first = end) {
      const auto last = first + std::min<ptrdiff_t>(most_rows, each.places.end() - first);
      end = std::find_if(first, last, [&](const Place& place) { return place.example != first->example; });
      add(examples, {first, end});
    }
  }
}

// The summands with evidence share one time budget, and those without share another, each by the size of its graph.
std::vector<Summands::Group> Summands::group(Context context, ProgramCache& cache, const TrainingJob& job,
                                             Examples examples, mrf_outputs outputs, double evaluations) {
  struct Members {
    std::vector<Place> own;
    std::vector<Place> gappy;
    std::vector<const int32_t*> rows;
  };
  std::map<std::pair<const mrf_graph*, const double*>, size_t> numbers;
  std::vector<Members> members;
  double own_size = 0;
  double gappy_size = 0;
  for (size_t index = 0; index < examples.size(); ++index) {
    const Example example(examples[index]);
    const auto [known, is_new] = numbers.try_emplace({example.graph, example.base}, members.size());
    if (is_new) {
      members.emplace_back();
      structures_.push_back(std::make_shared<const Structure>(Graph(example.graph), example.base));
    }
    Members& its = members[known->second];
    its.own.push_back({index, Place::kOwnZ});
    own_size += static_cast<double>(size_of(*example.graph));
    for (size_t row = 0; row < example.row_count; ++row) {
      if (is_complete(example.row(row))) continue;
      its.gappy.push_back({index, static_cast<ptrdiff_t>(row)});
      its.rows.push_back(example.row(row).data());
      gappy_size += static_cast<double>(size_of(*example.graph));
    }
  }

  // Chains that go on from one evaluation to the next belong to one row each. An input has tables of its own.
  const bool may_sample = outputs == MRF_COUNTS;
  const uint32_t batch_size = may_sample || job.conditional != 0 ? 0 : kUsualBatchSize;
  std::vector<Group> groups;
  size_t spare_factors = kMostPatternFactors;
  for (size_t number = 0; number < members.size(); ++number) {
    const Structure& structure = *structures_[number];
    const size_t size = size_of(structure.graph());
    // A budget below the least would only trade an exact answer for a worse one that comes no sooner.
    const auto seconds_per_run = [&,
                                  least = job.conditional != 0 ? structure.least_seconds_per_run() : 0](double total) {
      return std::max(least, job.time_limit * static_cast<double>(size) / total / evaluations);
    };
    auto& [own, gappy, rows] = members[number];
    const Workload whole = {evaluations * static_cast<double>(own.size()), seconds_per_run(own_size),
                            static_cast<uint32_t>(std::min<size_t>(context.threads(), own.size()))};
    groups.push_back({signature_of(structure, job.is_normalised ? 0 : outputs, whole), std::move(own)});
    if (rows.empty()) continue;
    const Signature asked =
        signature_of(structure, outputs, {1, seconds_per_run(gappy_size), context.threads(), batch_size});
    const Grouping grouping = {evaluations, spare_factors / size + (spare_factors > 0 ? 1 : 0), !may_sample};
    for (RowGroup& each : group_rows(cache, asked, rows, grouping, context)) {
      if (!each.signature.evidence.empty()) spare_factors -= std::min(spare_factors, size);
      std::vector<Place>& places = groups.emplace_back(Group{std::move(each.signature), {}}).places;
      for (const size_t row : each.rows) places.push_back(gappy[row]);
    }
  }
  return groups;
}

// Of one example, and for the last program.
void Summands::add(Examples examples, std::span<const Place> places) {
  const auto [index, first_row] = places.front();
  const Example example(examples[index]);
  const auto program = static_cast<uint32_t>(programs_.size() - 1);
  if (first_row == Place::kOwnZ) {
    return summands_.push_back({index, nullptr, total_row_weight(examples.subspan(index, 1)), program});
  }
  if (programs_.back().signature.workload.batch_size <= 1) {
    return summands_.push_back({index, example.row(first_row).data(), -example.row_weight(first_row), program});
  }
  std::vector<int32_t>& evidence = evidence_.emplace_back();
  std::vector<double>& weights = row_weights_.emplace_back();
  evidence.reserve(places.size() * example.graph->variable_count);
  for (const Place& place : places) {
    std::ranges::copy(example.row(place.row), std::back_inserter(evidence));
    weights.push_back(example.row_weight(place.row));
  }
  summands_.push_back({index, evidence.data(), -1, program, places.size(), weights.data()});
}

mrf_kind Summands::kind() const {
  mrf_kind kind = MRF_KIND_EXACT;
  for (const Planned& program : programs_) kind = std::max(kind, program.estimate.kind);
  return kind;
}

}  // namespace mrf::core
