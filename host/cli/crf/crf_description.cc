#include "host/cli/crf/crf_description.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/cli/output/json_writer.h"
#include "host/cli/output/table.h"
#include "host/cli/output/text.h"

namespace mrf::cli {
namespace {

constexpr size_t kStrongestShown = 15;

const char* shape_name(const Crf& model) {
  return model.shape() == MRF_CRF_SEQUENCE ? "sequence" : model.shape() == MRF_CRF_TABLE ? "table" : "graph";
}

// Those of nodes, and those of edges.
std::array<std::vector<mrf_crf_weight>, 2> strongest_weights(const Crf& model) {
  const auto stronger = [](const mrf_crf_weight& a, const mrf_crf_weight& b) {
    return std::abs(a.attribute.value) > std::abs(b.attribute.value);
  };
  std::array<std::vector<mrf_crf_weight>, 2> strongest;
  for (uint64_t index = 0; index < model.weight_count(); ++index) {
    const mrf_crf_weight weight = model.weight(index);
    std::vector<mrf_crf_weight>& list = strongest[weight.node_count - 1];
    list.insert(std::upper_bound(list.begin(), list.end(), weight, stronger), weight);
    if (list.size() > kStrongestShown) list.pop_back();
  }
  return strongest;
}

std::string_view attribute_name(const mrf_crf_weight& weight) {
  return {weight.attribute.name, weight.attribute.length};
}

Names weight_labels(const Crf& model, const mrf_crf_weight& weight) {
  Names labels;
  for (uint32_t node = 0; node < weight.node_count; ++node) {
    const std::string target = mrf_crf_target(model.get(), weight.targets[node]);
    labels.push_back((target.empty() ? "" : target + '=') +
                     mrf_crf_label(model.get(), weight.targets[node], weight.labels[node]));
  }
  return labels;
}

}  // namespace

void write_crf(const Crf& model, Output& out) {
  JsonWriter json(out);
  json.object([&] {
    json.member("shape", shape_name(model));
    json.member("weights", model.weight_count());
    if (model.shape() != MRF_CRF_TABLE) {
      json.key("labels").values(model.labels());
    } else {
      json.key("targets").object([&] {
        uint32_t target = 0;
        for (const std::string& name : model.targets()) json.key(name).values(model.labels(target++));
      });
    }
    json.key("strongest").array([&] {
      for (const auto& list : strongest_weights(model)) {
        for (const mrf_crf_weight& weight : list) {
          json.object([&] {
            json.member("attribute", attribute_name(weight));
            json.key("labels").values(weight_labels(model, weight));
            json.member("weight", weight.attribute.value);
          });
        }
      }
    });
  });
}

void print_crf(const Crf& model, Output& out) {
  Table facts;
  facts.add({"model", fmt::format("conditional random field on a {}", shape_name(model))});
  facts.add({"weights", grouped(model.weight_count())});
  uint32_t target = 0;
  for (const std::string& name : model.targets()) {
    facts.add({name.empty() ? "labels" : "labels of " + name, fmt::to_string(fmt::join(model.labels(target++), ", "))});
  }
  facts.print(out);

  for (const auto& list : strongest_weights(model)) {
    if (list.empty()) continue;
    Table table("rll");
    table.add({"weight", list[0].node_count == 1 ? "label" : "labels of an edge", "attribute"});
    for (const mrf_crf_weight& weight : list) {
      table.add({fmt::format("{:+#.4g}", weight.attribute.value),
                 fmt::to_string(fmt::join(weight_labels(model, weight), ", ")),
                 attribute_name(weight).empty() ? "(always)" : std::string(attribute_name(weight))});
    }
    out.write('\n');
    table.print(out);
  }
}

}  // namespace mrf::cli
