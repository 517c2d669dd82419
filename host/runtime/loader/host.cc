#include "host/runtime/loader/host.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "core/units.h"
#include "host/process/control_group.h"
#include "host/runtime/call.h"
#include "host/runtime/loader/location.h"
#include "host/runtime/messages.h"

namespace mrf::runtime {
namespace {

constexpr uint32_t kMostThreads = 4096;

std::optional<uint32_t> position_of_file(const Plugins& plugins, const std::filesystem::path& path) {
  std::error_code unreadable;
  for (uint32_t index = 0; index < plugins.size(); ++index) {
    if (std::filesystem::equivalent(plugins[index]->file().path, path, unreadable)) return index;
  }
  return std::nullopt;
}

// More threads than a container's quota would only take turns at being stopped.
uint32_t default_threads() {
  return static_cast<uint32_t>(
      std::min<double>(core::usable_cores(), std::ceil(process::control_group_limits().cores)));
}

}  // namespace

Host::Host(const mrf_host_options& options)
    : log_data_(
          options.log_data, options.free_log_data != nullptr ? options.free_log_data : +[](void*) {}),
      log_(options.log),
      executor_(options.threads > 0 ? options.threads : default_threads()),
      load_time_limit_(options.load_time_limit > 0 ? options.load_time_limit : 10) {
  if (options.threads > kMostThreads) {
    fail(MRF_INVALID, "{} threads are past the limit of {}", options.threads, kMostThreads);
  }
}

void Host::load_installed() {
  load_folder(bundled_folder(), true);
  const char* search_path = secure_getenv("MRF_PLUGIN_PATH");
  std::istringstream places(search_path != nullptr ? search_path : "");
  for (std::string place; std::getline(places, place, ':');) {
    if (place.empty()) continue;  // In PATH, that would mean the current folder.
    place.ends_with(".so") ? load_or_skip(place, false) : load_folder(place, false);
  }
}

void Host::load_folder(const std::filesystem::path& folder, bool bundled) {
  std::error_code error;
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder, error), {});
  if (error) log(MRF_LOG_WARNING, fmt::format("skipped the plugin folder {}: {}", folder.string(), error.message()));
  std::sort(files.begin(), files.end());
  for (const std::filesystem::path& file : files) {
    if (file.extension() == ".so") load_or_skip(file, bundled);
  }
}

void Host::load_or_skip(const std::filesystem::path& file, bool bundled) {
  to_status([&] { bundled ? add(read(file, true)) : load(file); },
            [&](const char* reason) { log(MRF_LOG_WARNING, fmt::format("skipped a plugin: {}", reason)); });
}

uint32_t Host::load(const std::filesystem::path& path) {
  const std::optional<uint32_t> loaded = position_of_file(plugins(), path);
  return loaded ? *loaded : add(read(path, false));
}

std::shared_ptr<const Plugin> Host::read(const std::filesystem::path& path, bool bundled) const {
  try {
    if (bundled) return std::make_shared<const Plugin>(PluginFile{path});
    if (path.empty()) fail(MRF_INVALID, "the path is empty");
    PluginFile copy = PluginFile::copy_of(std::filesystem::absolute(path));
    return std::make_shared<const Plugin>(std::move(copy), Call(*this, nullptr, load_time_limit_).context());
  } catch (const Error& error) {
    const std::string late = fmt::format("it did not load within {}", core::say_seconds(load_time_limit_));
    fail(MRF_INVALID, "{} is not a usable plugin: {}", path.string(),
         error.status() == MRF_STOPPED ? late : error.what());
  }
}

uint32_t Host::add(std::shared_ptr<const Plugin> plugin) {
  const std::scoped_lock lock(mutex_);
  for (uint32_t index = 0; index < plugins_.size(); ++index) {
    const Plugin& loaded = *plugins_[index];
    if (std::string_view(loaded.name()) != plugin->name()) continue;
    if (loaded.file().path == plugin->file().path) return index;  // Another thread was quicker.
    fail(MRF_INVALID, "{} repeats the name \"{}\", which {} has", plugin->file().path, loaded.name(),
         loaded.file().path);
  }
  plugins_.push_back(std::move(plugin));
  return plugins_.size() - 1;
}

void Host::reload(std::string_view name, const mrf_monitor* monitor) {
  const std::unique_lock alone(reload_mutex_);
  const uint32_t position = position_of(name);
  const std::shared_ptr<const Plugin> old = plugins()[position];
  const std::shared_ptr<const Plugin> rebuilt = read(old->file().path, false);
  if (name != rebuilt->name()) {
    fail(MRF_INVALID, R"({} now holds the plugin "{}" and not "{}")", old->file().path, rebuilt->name(), name);
  }
  const auto followers = users();
  std::vector<std::function<void()>> changes;
  for (const auto& user : followers) {
    changes.push_back(at([&] { return fmt::format("{} was not reloaded", old->file().path); },
                         [&] { return user->prepare_for(rebuilt, monitor); }));
  }
  {
    const std::scoped_lock lock(mutex_);
    retired_.push_back(old->description());
    plugins_[position] = rebuilt;
  }
  for (const auto& change : changes) change();
}

void Host::add_user(std::weak_ptr<PluginUser> user) {
  const std::scoped_lock lock(mutex_);
  if (users_.size() == users_.capacity()) {
    std::erase_if(users_, [](const auto& known) { return known.expired(); });
    users_.reserve(2 * users_.size());
  }
  users_.push_back(std::move(user));
}

std::vector<std::shared_ptr<PluginUser>> Host::users() const {
  std::vector<std::shared_ptr<PluginUser>> living;
  const std::scoped_lock lock(mutex_);
  for (const auto& known : users_) {
    if (auto user = known.lock()) living.push_back(std::move(user));
  }
  return living;
}

uint32_t Host::position_of(std::string_view name) const {
  const Plugins all = plugins();
  const auto found = std::find_if(all.begin(), all.end(), [&](const auto& plugin) { return name == plugin->name(); });
  if (found != all.end()) return found - all.begin();
  fail(MRF_INVALID, "unknown plugin \"{}\"; the host has {}", name,
       listing(all.size(), [&](size_t i) { return all[i]->name(); }));
}

Plugins Host::plugins() const {
  const std::scoped_lock lock(mutex_);
  return plugins_;
}

Plugins Host::providers(const char* interface_id, std::string_view name, const char* role) const {
  Plugins all = plugins();
  std::erase_if(all, [&](const auto& plugin) { return !plugin->provides(interface_id); });
  if (all.empty())
    fail(MRF_INVALID, "no {} is loaded; the bundled plugins belong in {}", role, bundled_folder().string());
  if (name == "auto") return all;
  for (const auto& plugin : all) {
    if (name == plugin->name()) return {plugin};
  }
  fail(MRF_INVALID, "unknown {} \"{}\"; choose from auto, {}, or load its plugin first", role, name,
       listing(all.size(), [&](size_t i) { return all[i]->name(); }));
}

void Host::log(mrf_log_level level, const std::string& message) const {
  if (log_ == nullptr) return;
  const std::scoped_lock lock(log_mutex_);
  log_(log_data_.get(), level, message.c_str());
}

}  // namespace mrf::runtime
