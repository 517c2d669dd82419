#include "host/formats/named_evidence.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "host/files/input.h"
#include "host/files/text.h"

namespace mrf::formats {
namespace {

using nlohmann::json;

// Keeps the members of the outer object, or of its "assignment", and nothing else of what may be a large answer.
class EvidenceCollector : public json::json_sax_t {
 public:
  Evidence pairs() && {
    if (assignment_) return std::move(*assignment_);
    if (first_structured_) refuse_structure(*first_structured_);
    return std::move(members_);
  }

  bool start_object(size_t /*size*/) override {
    if (depth_ == 1 && key_ == "assignment" && !assignment_) {
      assignment_.emplace();
      in_assignment_ = true;
    } else if (depth_ > 0) {
      note_structure();
    }
    ++depth_;
    return true;
  }
  bool start_array(size_t /*size*/) override {
    note_structure();
    ++depth_;
    return true;
  }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    key_ = name;
    return true;
  }
  bool string(std::string& text) override { return add(text); }
  bool boolean(bool truth) override { return add(truth ? "true" : "false"); }
  bool number_integer(int64_t number) override { return add(std::to_string(number)); }
  bool number_unsigned(uint64_t number) override { return add(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) override { return add(text); }
  bool null() override { return require_object(); }
  bool binary(json::binary_t& /*bytes*/) override { return true; }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/, const json::exception& error) override {
    const std::string_view cause = error.what();  // After an identifier in brackets.
    throw Error(MRF_INVALID, fmt::format("{:.200}", cause.substr(cause.find(' ') + 1)));
  }

 private:
  [[noreturn]] static void refuse_structure(std::string_view name) {
    throw Error(MRF_INVALID, fmt::format("\"{}\" needs the name of a state", files::excerpt(name)));
  }

  bool require_object() const {
    if (depth_ == 0) throw Error(MRF_INVALID, R"(expected an object such as {"Wet": "yes"})");
    return true;
  }

  void note_structure() {
    require_object();
    if (in_assignment_) refuse_structure(key_);
    if (!first_structured_) first_structured_ = key_;
  }

  bool close() {
    --depth_;
    in_assignment_ = false;
    return true;
  }

  bool add(const std::string& state) {
    require_object();
    if (depth_ > 1 && !in_assignment_) return true;
    if (!files::is_text(key_) || !files::is_text(state)) throw Error(MRF_INVALID, "a name has a NUL in it");
    (in_assignment_ ? *assignment_ : members_).emplace_back(key_, state);
    return true;
  }

  size_t depth_ = 0;
  bool in_assignment_ = false;
  std::string key_;
  Evidence members_;
  std::optional<Evidence> assignment_;
  std::optional<std::string> first_structured_;
};

}  // namespace

Assignment read_named_evidence(const Model& model, const std::filesystem::path& path) {
  const std::string text = files::read_text(path);
  try {
    EvidenceCollector collector;
    json::sax_parse(text, &collector, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    return model.observe(std::move(collector).pairs());
  } catch (const Error& error) {
    throw Error(error.status(), fmt::format("{}: {}", path.string(), error.what()));
  }
}

std::string named_evidence_text(const Model& model, std::span<const int32_t> evidence) {
  json object = json::object();
  for (uint32_t variable = 0; variable < evidence.size(); ++variable) {
    if (evidence[variable] == MRF_UNOBSERVED) continue;
    object[std::string(model.variable_name(variable))] = model.state_name(variable, evidence[variable]);
  }
  return object.dump(2) + '\n';
}

}  // namespace mrf::formats
