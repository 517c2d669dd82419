#include "host/runtime/loader/description.h"

#include <algorithm>

#include "host/files/text.h"
#include "host/runtime/arguments.h"
#include "libmrf/plugin.pb.h"

namespace mrf::runtime {
namespace {

constexpr uint32_t kMostOptions = 1000;

bool is_identifier(const char* text) {
  const std::string_view name = text != nullptr ? text : "";
  const auto allowed = [](unsigned char letter) {
    return letter < 128 && (std::isalnum(letter) != 0 || letter == '_' || letter == '-');
  };
  return !name.empty() && std::all_of(name.begin(), name.end(), allowed);
}

const char* described_text(const char* text, const char* what) {
  if (!files::is_utf8(&required(text, what))) fail(MRF_INVALID, "{} is not UTF-8", what);
  return text;
}

void describe_option(const mrf_option& option, proto::Plugin::Option& message) {
  if (!is_identifier(option.name)) fail(MRF_INVALID, "an option's name must be letters, digits, '_' and '-'");
  message.set_type(static_cast<proto::Plugin::Option::Type>(option.type));
  message.set_name(option.name);
  if (option.help != nullptr) message.set_help(described_text(option.help, "an option's help"));
  if (option.default_value != nullptr) message.set_default_value(described_text(option.default_value, "a default"));
  message.set_minimum(option.minimum);
  message.set_maximum(option.maximum);
  if (option.choices != nullptr) message.set_choices(described_text(option.choices, "a list of choices"));
}

bool is_whole(const proto::Plugin& message) {
  const auto is_whole_option = [](const proto::Plugin::Option& option) {
    return is_identifier(option.name().c_str()) && files::is_utf8(option.help()) &&
           files::is_utf8(option.default_value()) && files::is_utf8(option.choices());
  };
  return is_identifier(message.name().c_str()) && files::is_utf8(message.version()) &&
         files::is_utf8(message.summary()) && std::ranges::all_of(message.options(), is_whole_option) &&
         std::ranges::all_of(message.interfaces(), files::is_utf8);
}

}  // namespace

proto::Plugin describe(const mrf_plugin& entry) {
  if (!is_identifier(entry.name) || entry.name == std::string_view("auto")) {
    fail(MRF_INVALID, R"(its name must be letters, digits, '_' and '-', and not "auto")");
  }
  proto::Plugin message;
  message.set_format_version(1);
  message.set_name(entry.name);
  message.set_version(described_text(entry.version, "its version"));
  message.set_summary(described_text(entry.summary, "its summary"));
  for (uint32_t index = 0; entry.option != nullptr && entry.option(index) != nullptr; ++index) {
    if (index == kMostOptions) fail(MRF_INVALID, "it declares over {} options", kMostOptions);
    describe_option(read_sized(entry.option(index)), *message.add_options());
  }
  for (const char* id : {MRF_INFERENCE_ID, MRF_WEIGHTED_INFERENCE_ID, MRF_TRAINING_ID}) {
    if (required(entry.find, "its find function")(id) != nullptr) message.add_interfaces(id);
  }
  return message;
}

Description::Description(const proto::Plugin& message, std::string file)
    : mrf_plugin_description(sized<mrf_plugin_description>()),
      message_(std::make_shared<const proto::Plugin>(message)),
      path_(std::move(file)) {
  if (!is_whole(message)) fail(MRF_FAILED, "its worker process sent a description that is damaged");
  for (const proto::Plugin::Option& option : message_->options()) {
    options_.push_back({.size = sizeof(mrf_option),
                        .type = option.type(),
                        .name = option.name().c_str(),
                        .help = option.help().c_str(),
                        .default_value = option.given_default_case() != 0 ? option.default_value().c_str() : nullptr,
                        .minimum = option.minimum(),
                        .maximum = option.maximum(),
                        .choices = option.given_choices_case() != 0 ? option.choices().c_str() : nullptr});
  }
  for (const mrf_option& option : options_) option_pointers_.push_back(&option);
  for (const std::string& id : message_->interfaces()) interfaces_.push_back(id.c_str());
  name = message_->name().c_str();
  version = message_->version().c_str();
  summary = message_->summary().c_str();
  path = path_.c_str();
  option_count = option_pointers_.size();
  options = option_pointers_.data();
  interface_count = interfaces_.size();
  interfaces = interfaces_.data();
}

}  // namespace mrf::runtime
