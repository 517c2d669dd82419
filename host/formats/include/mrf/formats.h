/* The C API of libmrf_formats: other tools' files. It keeps the conventions of mrf.h.
 *
 * The extension gives the format, in any letter case, and .gz may follow it. A file is written whole or not at all. */
#ifndef MRF_FORMATS_H
#define MRF_FORMATS_H

#include "mrf/model.h"
#include "mrf/plugin/query.h"

/* What a format could not hold. The distribution is never changed: a value that does not fit is MRF_UNSUPPORTED. */
typedef uint32_t mrf_losses;
enum {
  MRF_LOST_NAMES = 1 << 0,      /* Variables or states became their numbers. */
  MRF_LOST_TYING = 1 << 1,      /* Each factor got its own copy of a shared table. */
  MRF_LOST_PARAMETERS = 1 << 2, /* Tables that had features, or were frozen, became plain ones. */
  MRF_LOST_DIRECTIONS = 1 << 3  /* Conditional tables became plain factors. */
};

/* .json, .mrf, .uai, .fg or .bif; or XMLBIF, as .xml, .bifxml or .xmlbif. */
MRF_API mrf_status mrf_formats_read_model(const char* path, mrf_model** model);

/* The same, and it calls `warn` for what is probably a mistake, such as a conditional table that does not sum to 1. */
MRF_API mrf_status mrf_formats_read_model_with_warnings(const char* path,
                                                        void (*warn)(void* data, const char* sentence), void* data,
                                                        mrf_model** model);

/* The same formats. BIF and XMLBIF take only a Bayesian network. `losses` may be NULL. */
MRF_API mrf_status mrf_formats_write_model(const mrf_model* model, const char* path, mrf_losses* losses);

/* `evidence` has for each variable its state, or MRF_UNOBSERVED. A .json file is an object from the names of variables
 * to the names of states; any other is a UAI evidence file. */
MRF_API mrf_status mrf_formats_read_evidence(const mrf_model* model, const char* path, int32_t* evidence);
MRF_API mrf_status mrf_formats_write_evidence(const mrf_model* model, const char* path, const int32_t* evidence);

/* A UAI query file, which lists the variables to maximise. `variables` has room for all of the model's. */
MRF_API mrf_status mrf_formats_read_query(const mrf_model* model, const char* path, uint32_t* variables,
                                          uint32_t* count);

/* The tasks of the UAI competition, and the part of an answer that each one's result file holds. */
typedef int32_t mrf_task;
enum {
  MRF_TASK_MAR = 0, /* `marginals` */
  MRF_TASK_PR = 1,  /* `log_z`, which the file has in base 10. */
  MRF_TASK_MAP = 2, /* One assignment in `best`. */
  MRF_TASK_MMAP = 3 /* The same, with MRF_UNOBSERVED for the variables that are summed. */
};

/* The caller gives `answer` room for `marginals` and for one assignment in `best`. */
MRF_API mrf_status mrf_formats_read_result(const mrf_model* model, const char* path, mrf_task* task,
                                           mrf_answer* answer);
MRF_API mrf_status mrf_formats_write_result(const mrf_model* model, const char* path, mrf_task task,
                                            const mrf_answer* answer);

#endif
