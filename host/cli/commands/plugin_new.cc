#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "host/cli/command.h"
#include "host/cli/output/text.h"
#include "host/conformance/loading.h"
#include "host/files/output.h"
#include "mrf/mrf.hpp"
#include "plugin_templates.h"

namespace mrf::cli {
namespace {

// So that a shell reads it as one word, and as nothing but text.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || std::strchr("/._-", letter); };
  return std::all_of(text.begin(), text.end(), plain) ? text : "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

class PluginNew : public Command {
 public:
  Flags flags() override {
    return {positional("FOLDER", "A new or empty folder, after which the plugin is named", folder_),
            choice_flag("--language", {"c", "c++"}, "The language of its source", language_)};
  }

  void run(Output& out) override {
    const std::string name = plugin_name();
    if (exists(folder_) && !(is_directory(folder_) && is_empty(folder_))) {
      throw Error(MRF_INVALID, fmt::format("{} exists and is not an empty folder; name a new one", folder_.string()));
    }
    if (std::error_code error; create_directories(folder_, error), error) {
      throw Error(MRF_FAILED, fmt::format("cannot make {}: {}", folder_.string(), error.message()));
    }

    const bool in_c = language_ == "c";
    const std::string source = in_c ? "plugin.c" : "plugin.cc";
    const auto write = [&](const std::string& file, std::string text) {
      boost::replace_all(text, "@name@", name);
      boost::replace_all(text, "@language@", in_c ? "C" : "CXX");
      boost::replace_all(text, "@source@", source);
      files::write_file(folder_ / file, text);
    };
    write("CMakeLists.txt", templates::kProject);
    try {
      write(source, in_c ? templates::kC : templates::kCxx);
    } catch (...) {
      remove(folder_ / "CMakeLists.txt");  // Or a second try would find the folder taken.
      throw;
    }

    const auto word = [](const std::filesystem::path& path) { return printable(shell_word(path)); };
    out.print("Wrote the backend \"{}\" to {}. To build, test and use it:\n\n", name, word(folder_ / source));
    const auto prefix = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
    const bool is_installed = exists(prefix / "include/mrf/plugin.h");
    out.print("  cmake -S {0} -B {1}{2}\n  cmake --build {1}\n  ctest --test-dir {1}\n", word(folder_),
              word(folder_ / "build"), is_installed ? " -DCMAKE_PREFIX_PATH=" + word(prefix) : "");
    out.print("  mrf infer MODEL --plugin {} --backend {}\n", word(folder_ / "build" / (name + ".so")), name);
    if (is_installed) return;
    out.write(
        "\nCMake finds an installed mrfkit whose bin is on the PATH. From mrfkit's source folder, that takes:\n\n"
        "  ./dev build && cmake --install build --prefix ~/.local && export PATH=~/.local/bin:$PATH\n");
  }

 private:
  std::string plugin_name() const {
    const std::string name = (absolute(folder_) / "").lexically_normal().parent_path().filename();
    if (!conformance::is_identifier(name.c_str()) || name.front() == '-') {
      throw UsageError(
          fmt::format("\"{}\" cannot name a plugin; give the folder a name of letters, digits, '_' and '-'", name));
    }
    const Host host;
    const std::vector<PluginInfo> loaded = host.plugins();
    if (name == "auto" ||
        std::any_of(loaded.begin(), loaded.end(), [&](const auto& other) { return other.name() == name; })) {
      throw UsageError(fmt::format("the name \"{}\" is taken; give the folder another", name));
    }
    return name;
  }

  std::filesystem::path folder_;
  std::string language_ = "c++";
};

const Registration<PluginNew> kPluginNew({"plugin new", "Write a working backend to start from",
                                          "mrf plugin new mine\nmrf plugin new mine_in_c --language c"});

}  // namespace
}  // namespace mrf::cli
