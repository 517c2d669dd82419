// The vector loops. Arrays by row are aligned, and given at the segment's first row; the row before it is that of the
// previous step. scaled_pass.h names the quantities.
#pragma once

#include "plugins/chain/paths.h"

namespace mrf::chain {

// Between all the rows and the unary tables. Padding becomes log zero.
void sum_unary_tables(const Paths& paths, const double* log_tables, double* rows);
void add_to_unary_tables(const Paths& paths, const double* rows, double* counts);

struct RowScaling {
  double peaks = 0;  // Their sum, which is log zero if a row is all zeros.
  double range = 0;  // The furthest that a finite log lies below its row's peak.
};

// Turns each row of logs into exp(log - the row's peak). What would be under exp(-500) becomes zero.
RowScaling exponentiate_rows(const Paths& paths, double* rows);

// a[t] = (a[t-1] M) * e[t] / s[t-1], and s[t] is its sum. The division is left in e[t].
void forward_steps(const Segment& segment, const double* matrix, double* e, double* a, double* s);

// From b in the last row of `marginals`: turns e[t] into w[t], fills the marginals, and leaves b in the row before.
void backward_steps(const Segment& segment, const double* transposed, const double* a, double* e, double* marginals);

// counts = M * (the sum over t of the outer product of a[t-1] and w[t])
void count_transitions(const Segment& segment, const double* matrix, const double* a, const double* w, double* counts);

// best[t][j] = unary[t][j] + the greatest over i of best[t-1][i] + logs[i][j]
void viterbi_steps(const Segment& segment, const double* logs, const double* unary, double* best);

}  // namespace mrf::chain
