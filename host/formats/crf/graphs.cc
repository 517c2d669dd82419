// Graphs as JSON Lines, one to a line:
//
//   {"nodes": [{"features": {"f": 1}, "label": "a"}, ...], "edges": [{"nodes": [0, 1], "features": {"g": 1}}, ...]}
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/formats/crf/readers.h"

namespace mrf::formats {
namespace {

constexpr int kMaxNesting = 64;

// A bracket that is never closed costs the parser some 80 bytes, so depth is refused before it begins.
bool nests_too_deeply(std::string_view json) {
  int depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < json.size() && depth <= kMaxNesting; ++at) {
    if (json[at] == '"') quoted = !quoted;
    if (!quoted && (json[at] == '[' || json[at] == '{')) ++depth;
    if (!quoted && (json[at] == ']' || json[at] == '}')) --depth;
    if (json[at] == '\\') ++at;
  }
  return depth > kMaxNesting;
}

class GraphsReader : public CrfReader {
  using Json = nlohmann::json;

 public:
  GraphsReader(const std::filesystem::path& path, CrfReading reading)
      : CrfReader(path, std::move(reading)), lines_(path) {}

  const mrf_crf_input* next() override {
    while (const auto line = lines_.next()) {
      if (files::without_blanks(*line).empty()) continue;
      first_line_ = lines_.line_number();
      read_graph(parse(*line));
      return &static_cast<const mrf_crf_input&>(input_);
    }
    return nullptr;
  }

 private:
  Json parse(std::string_view line) const {
    if (!files::is_text(line)) throw lines_.error(files::kNotText);
    if (nests_too_deeply(line)) {
      throw lines_.error(fmt::format("brackets are nested deeper than the limit of {}", kMaxNesting), MRF_TOO_LARGE);
    }
    try {
      return Json::parse(line);
    } catch (const Json::parse_error& error) {
      throw lines_.error(fmt::format("it is not JSON, at byte {}; each line must hold one whole graph", error.byte));
    } catch (const Json::out_of_range&) {
      throw lines_.error("a number is too large");
    }
  }

  void expect(bool found, const char* what) const {
    if (!found) throw lines_.error(fmt::format("expected {}", what));
  }

  // Null if it is absent. Other keys are ignored, unless one may be this key misspelt.
  const Json* optional_member(const Json& object, const char* key, const char* other_key) const {
    if (const auto found = object.find(key); found != object.end()) return found->is_null() ? nullptr : &*found;
    for (const auto& item : object.items()) {
      if (item.key() == other_key || !item.value().is_structured()) continue;
      throw lines_.error(fmt::format("there is \"{}\", but no \"{}\"", files::excerpt(item.key()), key));
    }
    return nullptr;
  }

  void read_graph(const Json& graph) {
    input_.clear();
    const auto nodes = graph.find("nodes");
    expect(nodes != graph.end() && nodes->is_array() && !nodes->empty(), R"(an object with a list of "nodes")");
    for (const Json& node : *nodes) read_node(node);
    const Json* edges = optional_member(graph, "edges", "nodes");
    if (edges == nullptr) return;
    expect(edges->is_array(), R"(a list of "edges")");
    for (const Json& edge : *edges) read_edge(edge);
  }

  void read_node(const Json& node) {
    expect(node.is_object(), R"(a node such as {"features": {"f": 1}, "label": "a"})");
    const auto label = node.find("label");
    if (label == node.end() || label->is_null() || *label == "") {
      input_.add_node();
    } else {
      expect(label->is_primitive(), "a label that is a string or a number");
      const std::string text = label->is_string() ? label->get<std::string>() : label->dump();
      expect(files::is_text(text), "a label without a NUL");
      input_.add_node(text);
    }
    if (const Json* features = optional_member(node, "features", "label")) read_features(*features);
  }

  // One without features has the attribute that is always there.
  void read_edge(const Json& edge) {
    const Json& ends = edge.contains("nodes") ? edge["nodes"] : edge;
    expect(ends.is_array() && ends.size() == 2 && ends[0].is_number() && ends[1].is_number(),
           R"(an edge such as {"nodes": [0, 1], "features": {"g": 1}})");
    for (const Json& end : ends) {
      const auto node = end.get<double>();
      if (node >= 0 && node < input_.node_count() && node == std::floor(node)) continue;
      throw lines_.error(
          fmt::format("an edge names node {}, but the nodes are 0 to {}", end.dump(), input_.node_count() - 1));
    }
    input_.add_edge(ends[0].get<uint32_t>(), ends[1].get<uint32_t>());
    if (const Json* features = edge.is_object() ? optional_member(edge, "features", "nodes") : nullptr) {
      read_features(*features);
    } else {
      input_.add("");
    }
  }

  void read_features(const Json& features) {
    expect(features.is_structured(), R"(features such as {"f": 1} or ["f"])");
    for (const auto& item : features.items()) {
      const Json& value = item.value();
      expect(features.is_object() ? value.is_primitive() : value.is_string(), R"(features such as {"f": 1} or ["f"])");
      if (value.is_string()) {
        input_.add((features.is_object() ? item.key() + '=' : "") + value.get<std::string>());
      } else if (!value.is_null()) {
        input_.add(item.key(), value.is_boolean() ? static_cast<double>(value.get<bool>()) : value.get<double>());
      }
    }
  }

  files::LineReader lines_;
  CrfInput input_;
};

}  // namespace

std::unique_ptr<CrfReader> open_graphs(const std::filesystem::path& path, CrfReading reading) {
  return std::make_unique<GraphsReader>(path, std::move(reading));
}

}  // namespace mrf::formats
