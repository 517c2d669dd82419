#include "host/runtime/loader/settings.h"

#include <algorithm>
#include <iterator>

#include "host/options/option_text.h"
#include "host/runtime/arguments.h"

namespace mrf::runtime {
namespace {

struct OptionKey {
  Configured* owner;
  size_t option;

  std::string_view plain() const { return owner->plugin().options()[option].name; }
  std::string qualified() const { return fmt::format("{}.{}", owner->name(), plain()); }
};

OptionKey find_key(const std::vector<OptionKey>& known, std::string_view key) {
  const auto list = [](const std::vector<OptionKey>& keys) {
    return listing(keys.size(), [&](size_t i) { return keys[i].qualified(); });
  };
  std::vector<OptionKey> matches;
  std::copy_if(known.begin(), known.end(), std::back_inserter(matches),
               [&](const OptionKey& candidate) { return key == candidate.plain() || key == candidate.qualified(); });
  if (matches.empty()) fail(MRF_INVALID, "unknown option \"{}\"; the plugins in use have {}", key, list(known));
  if (matches.size() > 1) fail(MRF_INVALID, "the option \"{}\" is ambiguous; use one of {}", key, list(matches));
  return matches.front();
}

}  // namespace

Configured::Configured(std::shared_ptr<const Plugin> plugin)
    : plugin_(std::move(plugin)), texts_(plugin_->options().size()), values_(texts_.size()), given_(texts_.size()) {
  for (size_t option = 0; option < values_.size(); ++option) {
    if (const char* text = plugin_->options()[option].default_value) set(option, text);
    given_[option] = false;
  }
}

void Configured::set(size_t option, const char* text) {
  const mrf_option& declared = plugin_->options()[option];
  given_[option] = true;
  texts_[option] = text;
  values_[option].text = texts_[option].c_str();
  values_[option].number = at([&] { return fmt::format("option {}.{}", name(), declared.name); },
                              [&] { return options::parse(declared, texts_[option]); });
}

std::vector<mrf_setting> Configured::settings() const {
  std::vector<mrf_setting> given;
  for (size_t option = 0; option < values_.size(); ++option) {
    if (given_[option]) given.push_back({plugin_->options()[option].name, values_[option].text});
  }
  return given;
}

Candidates configure(const Plugins& in_use, std::span<const mrf_setting> settings) {
  Candidates candidates;
  std::vector<OptionKey> known;
  for (const auto& plugin : in_use) {
    auto configured = std::make_shared<Configured>(plugin);
    for (size_t option = 0; option < plugin->options().size(); ++option) known.push_back({configured.get(), option});
    candidates.push_back(std::move(configured));
  }
  for (const mrf_setting& setting : settings) {
    const OptionKey key = find_key(known, &required(setting.key, "a setting's key"));
    key.owner->set(key.option, &required(setting.value, "a setting's value"));
  }
  return candidates;
}

}  // namespace mrf::runtime
