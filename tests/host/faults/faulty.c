/* An exact backend for tiny models, which goes wrong on request.
 *
 * The option `fault` says how, and `when` in which call. A fault in `run` may be limited to the queries with one seed.
 * These macros make other builds: NAME, GENERATION (shown as a diagnostic), DEFAULT_FAULT, and one of ABORT_ON_LOAD,
 * HANG_ON_LOAD, NO_ENTRY, MISSING_SYMBOL and NEEDS_NEIGHBOUR. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mrf/plugin.h"

#ifndef GENERATION
#define GENERATION 1
#endif
#ifndef DEFAULT_FAULT
#define DEFAULT_FAULT "none"
#endif

enum { kMostVariables = 16 };
enum { kFault, kWhen, kSeed, kOptionCount };

static const mrf_option kOptions[kOptionCount] = {
    {sizeof(mrf_option), MRF_OPTION_CHOICE, "fault", "What goes wrong", DEFAULT_FAULT, 0, 0,
     "none|crash|abort|exit|hang|hog|garble|print|wait|refuse|fail|huge|nan_log_z|nan_marginal|no_marginals|no_quality|"
     "moved_array|bad_sample|biased|unwritten|unscaled|infinite_count"},
    {sizeof(mrf_option), MRF_OPTION_CHOICE, "when", "The call in which it does", "run", 0, 0,
     "estimate|compile|new_state|run"},
    {sizeof(mrf_option), MRF_OPTION_INTEGER, "seed", "Only queries with this seed go wrong", NULL, 0, 1e9, NULL}};

struct mrf_program {
  const mrf_problem* problem;
};

struct mrf_state {
  uint64_t runs; /* Since the last query that did not continue. */
};

static int has_fault(const mrf_problem* problem, const char* fault) {
  return strcmp(problem->options[kFault].text, fault) == 0;
}

static void take_all_memory(void) {
  enum { kBlock = 1 << 20, kMostBlocks = 2048 };
  static char* volatile blocks[kMostBlocks];
  for (int i = 0; i < kMostBlocks && (blocks[i] = malloc(kBlock)) != NULL; ++i) memset(blocks[i], 1, kBlock);
  abort();
}

/* The faults that any call can have. */
static mrf_status misbehave(const mrf_problem* problem, const mrf_context* context, const char* call) {
  if (strcmp(problem->options[kWhen].text, call) != 0) return MRF_OK;
  if (has_fault(problem, "crash")) {
    signal(SIGSEGV, SIG_DFL); /* Past a sanitizer's handler. */
    raise(SIGSEGV);
  }
  if (has_fault(problem, "abort")) abort();
  if (has_fault(problem, "exit")) _exit(7);
  if (has_fault(problem, "hog")) take_all_memory();
  if (has_fault(problem, "garble") && write(3, "not a message", 13) < 0) abort();
  if (has_fault(problem, "print") && (puts("noise") < 0 || fflush(stdout) != 0)) abort();
  if (has_fault(problem, "hang") || has_fault(problem, "wait")) {
    context->progress(context, "waiting", 0.5);
    while (has_fault(problem, "hang") || !context->should_stop(context)) usleep(500);
    return MRF_STOPPED;
  }
  if (!has_fault(problem, "refuse") && !has_fault(problem, "fail")) return MRF_OK;
  context->explain(context, "it was told to");
  return has_fault(problem, "refuse") ? MRF_UNSUPPORTED : MRF_FAILED;
}

static mrf_status estimate(const mrf_inference* self, const mrf_context* context, const mrf_problem* problem,
                           mrf_estimate* cost, mrf_program** program) {
  (void)self;
  const mrf_status status = misbehave(problem, context, "estimate");
  if (status != MRF_OK) return status;
  if (problem->graph->variable_count > kMostVariables || (problem->outputs & (MRF_JOINTS | MRF_BEST)) != 0 ||
      ((problem->outputs & MRF_SAMPLES) != 0 && !has_fault(problem, "bad_sample"))) {
    context->explain(context, "it gives only log Z, marginals and counts, of tiny models");
    return MRF_UNSUPPORTED;
  }
  cost->kind = MRF_KIND_EXACT;
  cost->seconds = 1e-3;
  cost->program_bytes = has_fault(problem, "huge") ? 1e18 : sizeof(mrf_program);
  cost->state_bytes = sizeof(mrf_state);
  if ((*program = malloc(sizeof(mrf_program))) == NULL) return MRF_TOO_LARGE;
  (*program)->problem = problem;
  return MRF_OK;
}

static mrf_status compile(mrf_program* program, const mrf_context* context) {
  context->log(context, MRF_LOG_INFO, NAME " is compiling");
  return misbehave(program->problem, context, "compile");
}

static mrf_status new_state(const mrf_program* program, const mrf_context* context, mrf_state** state) {
  const mrf_status status = misbehave(program->problem, context, "new_state");
  if (status != MRF_OK) return status;
  return (*state = calloc(1, sizeof(mrf_state))) != NULL ? MRF_OK : MRF_TOO_LARGE;
}

static uint64_t entry_of(const mrf_graph* graph, uint32_t factor, const uint32_t* states) {
  uint64_t entry = 0;
  for (uint64_t at = graph->scope_starts[factor]; at < graph->scope_starts[factor + 1]; ++at) {
    entry = entry * graph->cardinalities[graph->scopes[at]] + states[graph->scopes[at]];
  }
  return graph->table_starts[graph->factor_tables[factor]] + entry;
}

/* Returns Z, and adds each assignment's measure times `scale` to the arrays that are given. */
static double add_up(const mrf_graph* graph, const mrf_query* query, double scale, double* marginals, double* counts) {
  uint32_t states[kMostVariables] = {0};
  for (double z = 0;;) {
    double log_measure = 0;
    for (uint32_t f = 0; f < graph->factor_count; ++f) log_measure += query->log_tables[entry_of(graph, f, states)];
    for (uint32_t v = 0; query->evidence != NULL && v < graph->variable_count; ++v) {
      if (query->evidence[v] >= 0 && (uint32_t)query->evidence[v] != states[v]) log_measure = -INFINITY;
    }
    const double measure = exp(log_measure);
    z += measure;
    for (uint32_t v = 0; marginals != NULL && v < graph->variable_count; ++v) {
      marginals[graph->state_starts[v] + states[v]] += scale * measure;
    }
    for (uint32_t f = 0; counts != NULL && f < graph->factor_count; ++f) {
      counts[entry_of(graph, f, states)] += scale * measure;
    }
    uint32_t v = 0;
    while (v < graph->variable_count && ++states[v] == graph->cardinalities[v]) states[v++] = 0;
    if (v == graph->variable_count) return z;
  }
}

static void spoil(const mrf_problem* problem, const mrf_query* query, mrf_answer* answer) {
  if (has_fault(problem, "nan_log_z")) answer->log_z = NAN;
  if (has_fault(problem, "biased")) answer->log_z += 0.25;
  if (has_fault(problem, "nan_marginal") && answer->marginals != NULL) answer->marginals[1] = NAN;
  if (has_fault(problem, "unscaled") && answer->marginals != NULL) answer->marginals[0] += 0.1;
  if (has_fault(problem, "infinite_count") && answer->counts != NULL) answer->counts[1] = INFINITY;
  if (has_fault(problem, "no_marginals")) answer->outputs &= ~(mrf_outputs)MRF_MARGINALS;
  if (has_fault(problem, "no_quality")) answer->quality = 0;
  if (has_fault(problem, "moved_array")) answer->marginals = &answer->log_z;
  for (uint64_t i = 0; i < query->sample_count * problem->graph->variable_count; ++i) answer->samples[i] = 1000;
}

static mrf_status run(const mrf_program* program, const mrf_context* context, mrf_state* state, const mrf_query* query,
                      mrf_answer* answer) {
  const mrf_problem* problem = program->problem;
  const mrf_graph* graph = problem->graph;
  const int chosen = problem->options[kSeed].text == NULL || problem->options[kSeed].number == (double)query->seed;
  const mrf_status status = chosen ? misbehave(problem, context, "run") : MRF_OK;
  if (status != MRF_OK) return status;

  const double z = add_up(graph, query, 0, NULL, NULL);
  if (z == 0) return MRF_IMPOSSIBLE;
  const int forgets = chosen && has_fault(problem, "unwritten");
  double* marginals = (query->outputs & MRF_MARGINALS) != 0 && !forgets ? answer->marginals : NULL;
  double* counts = (query->outputs & MRF_COUNTS) != 0 ? answer->counts : NULL;
  if (marginals != NULL) memset(marginals, 0, graph->state_starts[graph->variable_count] * sizeof(double));
  if (counts != NULL) memset(counts, 0, graph->table_starts[graph->table_count] * sizeof(double));
  add_up(graph, query, 1 / z, marginals, counts);
  answer->outputs = query->outputs | MRF_LOG_Z;
  answer->quality = MRF_EXACT;
  answer->log_z = log(z);

  state->runs = query->continues ? state->runs + 1 : 1;
  context->diagnose(context, "generation", GENERATION);
  context->diagnose(context, "process", getpid());
  context->diagnose(context, "runs", (double)state->runs);
  context->diagnose(context, "threads", context->threads);
  if (chosen) spoil(problem, query, answer);
  return MRF_OK;
}

static void free_program(mrf_program* program) { free(program); }
static void free_state(mrf_state* state) { free(state); }

static const mrf_option* option(uint32_t index) { return index < kOptionCount ? &kOptions[index] : NULL; }

static const void* find(const char* interface_id) {
  static const mrf_inference kInference = {
      sizeof(mrf_inference), estimate, compile, free_program, new_state, free_state, run, NULL, NULL};
  return strcmp(interface_id, MRF_INFERENCE_ID) == 0 ? &kInference : NULL;
}

#if defined(ABORT_ON_LOAD)
__attribute__((constructor)) static void on_load(void) { abort(); }
#elif defined(HANG_ON_LOAD)
__attribute__((constructor)) static void on_load(void) { pause(); }
#elif defined(MISSING_SYMBOL) || defined(NEEDS_NEIGHBOUR)
void faulty_neighbour(void);
__attribute__((constructor)) static void on_load(void) { faulty_neighbour(); }
#elif defined(NO_ENTRY)
#define mrf_plugin_entry misspelt_entry
#endif

const mrf_plugin* mrf_plugin_entry(void) {
  static const mrf_plugin kPlugin = {sizeof(mrf_plugin), NAME, "1", "Goes wrong on request", option, find};
  return &kPlugin;
}
