// A plugin's shared library, and how it gets into a process.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/files/descriptor.h"
#include "mrf/plugin.h"

namespace mrf::runtime {

// The loader maps a file, so writing over a loaded one crashes the process; and it knows files by name, so opening a
// rebuilt one returns the old code. A private copy in memory has neither trouble.
struct PluginFile {
  static PluginFile copy_of(const std::string& path);

  // Runs the library's code in this process, and throws with the loader's own reason. It is never unloaded: closing a
  // library that has used threads can crash the process.
  const mrf_plugin* open() const;

  // A copy has no folder for $ORIGIN to stand for. This opens the original, and notes the libraries that came with it.
  void find_dependencies();

  std::string path;
  std::shared_ptr<const files::Descriptor> copy = nullptr;  // Without one, the file is opened where it lies.
  std::vector<std::string> dependencies = {};               // Opened first, in this order.
};

}  // namespace mrf::runtime
