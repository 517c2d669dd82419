/* The C API of libmrf.
 *
 *  - A function that can fail returns an mrf_status, and mrf_last_error then says why. It leaves its objects as they
 *    were.
 *  - Whatever a *_new, *_open, *_read or *_copy function makes is released by its *_free, in any order. Freeing NULL
 *    does nothing.
 *  - Text is UTF-8. No argument is used after its call returns, unless a comment says otherwise.
 *  - An object keeps what it was made from alive: a session or a tagger may outlive its host and its model.
 *  - A struct that starts with `size` is zeroed by the caller, who then sets `size` to its sizeof. Zero is the default
 *    of every field. Setting one that an older libmrf does not know is MRF_UNSUPPORTED.
 *  - Some enumerations may gain values; plugin.h says which.
 */
#ifndef MRF_MRF_H
#define MRF_MRF_H

#include "mrf/host.h"
#include "mrf/model.h"
#include "mrf/pairwise.h"
#include "mrf/session.h"

#endif
