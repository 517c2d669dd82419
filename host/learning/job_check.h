// What the host makes sure of before a trainer sees a job.
#pragma once

#include "mrf/plugin/training.hpp"

namespace mrf::runtime {

// Null values pass.
void check_finite(const double* values, size_t begin, size_t end, const char* name);

// Infinity fails too.
void check_not_negative(double value, const char* name);

// Throws unless every index is in range and every number is finite.
void check_job(const plugin::Job& job);

// The first factor that is zero at the row and has no missing cell there; or the number of factors.
uint32_t forbidding_factor(const Graph& graph, const double* log_tables, const int32_t* row);

}  // namespace mrf::runtime
