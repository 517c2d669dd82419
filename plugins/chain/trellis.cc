#include "plugins/chain/trellis.h"

#include <algorithm>

#include "core/log_space.h"
#include "plugins/chain/kernels.h"

namespace mrf::chain {

Trellis::Trellis(const Paths& chain)
    : paths(chain),
      unary(chain.row_total),
      forward(chain.row_total),
      marginals(chain.row_total),
      sums(chain.steps.size()),
      weights(chain.widest_row),
      pair_counts(chain.largest_link),
      link(chain) {}

double Trellis::bytes(const Paths& chain) {
  const size_t values = 3 * chain.row_total + chain.steps.size() + chain.widest_row + 5 * chain.largest_link;
  return static_cast<double>(sizeof(Trellis) + sizeof(double) * values);
}

double Trellis::gather(const int32_t* evidence) {
  sum_unary_tables(paths, log_tables, unary.data());
  if (evidence != nullptr) {
    for (const Step& step : paths.steps) {
      const int32_t seen = evidence[step.variable];
      if (seen == MRF_UNOBSERVED) continue;
      double* row = &unary[step.row];
      const double kept = row[seen];
      std::fill_n(row, step.states, core::kLogZero);
      row[seen] = kept;
    }
  }
  double constant = 0;
  for (const uint64_t entry : paths.constants) constant += log_tables[entry];
  return constant;
}

void Trellis::enter(const Segment& segment) {
  if (segment.checks_stop) context.throw_if_stopped();
  if (!segment.starts_path()) link.load(paths, segment, log_tables);
}

void Trellis::add_unary_counts(double* counts) const { add_to_unary_tables(paths, marginals.data(), counts); }

}  // namespace mrf::chain
