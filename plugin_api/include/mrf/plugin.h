/* The plugin ABI: all that a plugin needs, and its one entry point.
 *
 * Rules for every header under mrf/plugin/:
 *  - A struct that starts with `size` holds there the sizeof that its maker compiled, and only ever grows at its end.
 *    Touch no field past that size (see MRF_HAS); a field that is absent counts as zero. A new field starts at the old
 *    sizeof or after it, never in the padding before it.
 *  - A new field is safe to ignore. What is not comes with a new output flag or a new interface id, and those that you
 *    do not know are unsupported, never fatal.
 *  - Take a status that you do not know as MRF_FAILED, a kind as not exact, an ending as MRF_ENDED_STALLED, an option
 *    type as MRF_OPTION_TEXT, and a log level as MRF_LOG_INFO. The other enumerations gain no values.
 *  - Neither an exception nor the ownership of memory crosses the boundary.
 *  - A pointer is valid during the call that passes it, unless its comment says otherwise.
 *  - A plugin starts no threads, prints nothing and never exits; the context does the first two for it.
 */
#ifndef MRF_PLUGIN_H
#define MRF_PLUGIN_H

#include "mrf/plugin/inference.h"
#include "mrf/plugin/options.h"
#include "mrf/plugin/training.h"

/* Owned by the plugin and constant, with all that it points to, for as long as the process lives. */
typedef struct mrf_plugin {
  uint32_t size;
  const char* name;    /* Letters, digits, '_' and '-'. Users choose the plugin by it. */
  const char* version; /* The plugin's own; the host only shows it. */
  const char* summary; /* One line, for a person. */

  /* The declared options in turn, and NULL past the last. May itself be NULL. [any thread] */
  const mrf_option* (*option)(uint32_t index);

  /* The interface with this id, such as MRF_INFERENCE_ID, or NULL. [any thread] */
  const void* (*find)(const char* interface_id);
} mrf_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The only symbol that a plugin exports. It does no work. [any thread] */
__attribute__((visibility("default"))) const mrf_plugin* mrf_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
