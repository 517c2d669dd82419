/* A host holds plugins and threads. A process may have several, and any thread may use one. */
#ifndef MRF_HOST_H
#define MRF_HOST_H

#include "mrf/job.h"
#include "mrf/plugin.h"

typedef struct mrf_host_options {
  uint32_t size;
  uint32_t threads; /* For parallel loops, over all sessions together. 0: as many as the process may use. */

  /* Gets every message, one at a time but from any thread. It must not call this host. NULL drops them. */
  void (*log)(void* log_data, mrf_log_level level, const char* message);
  void* log_data;
  /* Called once the host and all its sessions are gone, or when making the host fails. May be NULL. */
  void (*free_log_data)(void* log_data);

  double load_time_limit; /* Seconds for which a new plugin's file may load. 0: ten. */
} mrf_host_options;

/* What a plugin says about itself. */
typedef struct mrf_plugin_description {
  uint32_t size;
  const char* name;
  const char* version;
  const char* summary;
  const char* path;
  uint32_t option_count;
  const mrf_option* const* options;
  uint32_t interface_count;
  const char* const* interfaces; /* The ids of those that it provides and this host knows. */
} mrf_plugin_description;

typedef struct mrf_host mrf_host;

/* Loads the bundled plugins, which it finds from libmrf's own location, and then the folders and .so files
 * that MRF_PLUGIN_PATH lists. A file that does not load is skipped with a warning. `options` may be NULL. */
MRF_API mrf_status mrf_host_new(const mrf_host_options* options, mrf_host** host);
MRF_API void mrf_host_free(mrf_host* host);

/* Loads one more. `index`, which may be NULL, gets its number. A plugin that is not bundled is copied, and tried in a
 * worker process; its code runs in this process only once it is used without isolation. */
MRF_API mrf_status mrf_host_load_plugin(mrf_host* host, const char* path, uint32_t* index);

/* Reads a plugin's file again, and moves every session and tagger that uses the plugin to the new build, as
 * mrf_session_use would. If the file is bad, or any of them cannot move, nothing changes. `monitor` may be NULL. */
MRF_API mrf_status mrf_host_reload_plugin(mrf_host* host, const char* name, const mrf_monitor* monitor);

MRF_API uint32_t mrf_host_plugin_count(const mrf_host* host);

/* Valid until the host is freed; NULL for a number that is out of range. */
MRF_API const mrf_plugin_description* mrf_host_plugin_description(const mrf_host* host, uint32_t index);

/* The plugin itself, which this brings into the process; or NULL, with the reason in mrf_last_error. */
MRF_API const mrf_plugin* mrf_host_plugin(const mrf_host* host, uint32_t index);

/* An unknown name is MRF_INVALID, and the message lists the known ones. */
MRF_API mrf_status mrf_host_find_plugin(const mrf_host* host, const char* name, uint32_t* index);

#endif
