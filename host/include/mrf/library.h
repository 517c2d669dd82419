/* The library as a whole. */
#ifndef MRF_LIBRARY_H
#define MRF_LIBRARY_H

#include "mrf/plugin/status.h"

#ifdef __cplusplus
#define MRF_API extern "C" __attribute__((visibility("default")))
#else
#define MRF_API __attribute__((visibility("default")))
#endif

/* Of these headers. A later release with the same major number runs every program that was built against them. */
#define MRF_VERSION_MAJOR 1
#define MRF_VERSION_MINOR 1
#define MRF_VERSION_PATCH 0

/* Of the library that is running, such as "1.2.0". */
MRF_API const char* mrf_version(void);

/* Why this thread's last failed call failed. Valid until its next one. */
MRF_API const char* mrf_last_error(void);

/* For libraries that extend this API, and report their failures in the same way. */
MRF_API void mrf_set_last_error(const char* message);

#endif
