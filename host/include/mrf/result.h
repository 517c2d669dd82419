/* The answer to a query, and what the backend said about it. One thread at a time may use a result, and what these
 * functions return stays valid until it is filled again or freed. */
#ifndef MRF_RESULT_H
#define MRF_RESULT_H

#include "mrf/library.h"
#include "mrf/plugin/batch.h"

typedef struct mrf_result mrf_result;

MRF_API mrf_status mrf_result_new(mrf_result** result);
MRF_API void mrf_result_free(mrf_result* result);

/* Its `outputs` says which numbers and arrays are there; an empty result has none. */
MRF_API const mrf_answer* mrf_result_answer(const mrf_result* result);

/* The same after mrf_session_infer_many. Each row's status is MRF_OK or MRF_IMPOSSIBLE. */
MRF_API const mrf_batch_answer* mrf_result_batch_answer(const mrf_result* result);

/* The name of the plugin that ran. A batch may have had several, with commas between them, or have needed none. */
MRF_API const char* mrf_result_backend(const mrf_result* result);

/* Each in turn, and NULL past the last. A diagnostic is a name and, in `value`, a figure. */
MRF_API const char* mrf_result_warning(const mrf_result* result, uint32_t index);
MRF_API const char* mrf_result_diagnostic(const mrf_result* result, uint32_t index, double* value);

#endif
