/* What any piece of work takes, be it a query or a training run. */
#ifndef MRF_JOB_H
#define MRF_JOB_H

#include "mrf/library.h"

/* The key is "PLUGIN.OPTION", or just "OPTION" where only one plugin in use has it. This struct never grows. */
typedef struct mrf_setting {
  const char* key;
  const char* value;
} mrf_setting;

/* Which backend does the work, and within what budget. */
typedef struct mrf_backend_options {
  uint32_t size;
  /* A plugin, which is never replaced by another. NULL or "auto" takes the cheapest exact one that fits the budget, or
   * else the approximate one that expects the least error. */
  const char* name;
  const mrf_setting* settings;
  uint32_t setting_count;
  uint64_t memory_limit; /* Bytes. 0: half of what the process may use. */
  /* Seconds for each query, compiling included. 0: none, though `auto` then plans for a minute, and exact work of over
   * an hour is refused. */
  double time_limit;
  /* Queries to expect, which sets the effort spent on planning. With 1, a program is cut down to the very evidence of
   * its query. 0: many. */
  double run_count;
  /* Non-zero: the backend runs in worker processes, so that a crash, a hang past the time limit or a cancellation, or
   * memory past the limit, fails one query and nothing else. This contains faults; it is no security sandbox. */
  int32_t isolate;
} mrf_backend_options;

/* Either function may be NULL. They are called one at a time, but from any thread that works on the job, and
 * must not call the object that is doing it. */
typedef struct mrf_monitor {
  uint32_t size;
  void (*progress)(void* data, const char* stage, double fraction);
  int32_t (*cancelled)(void* data); /* Asked every few milliseconds; non-zero stops the work. */
  void* data;
} mrf_monitor;

#endif
