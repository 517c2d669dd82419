//   <BIF><NETWORK>
//     <VARIABLE><NAME>Wet</NAME> <OUTCOME>no</OUTCOME> <OUTCOME>yes</OUTCOME></VARIABLE>
//     <DEFINITION><FOR>Wet</FOR> <GIVEN>Rain</GIVEN> <TABLE>0.9 0.1 0.2 0.8</TABLE></DEFINITION>
//   </NETWORK></BIF>
//
// In a table the child runs fastest, and the first parent slowest. Older files say VALUE for OUTCOME, and PROBABILITY
// for DEFINITION. Other elements are ignored, and so are spaces round a name, unless it has xml:space="preserve".
#include "host/formats/xmlbif.h"

#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "host/files/output.h"
#include "host/files/text.h"
#include "host/formats/bayesian_network.h"
#include "host/formats/model_checks.h"
#include "host/formats/xml.h"

namespace mrf::formats {
namespace {

std::string trimmed(const std::string& text) { return boost::trim_copy(text, std::locale::classic()); }

std::string name_in(const XmlElement* element) {
  const auto space = element->attributes.find("XML:SPACE");
  return space != element->attributes.end() && space->second == "preserve" ? element->text : trimmed(element->text);
}

std::string name_element(const char* tag, std::string_view name) {
  const char* space = trimmed(std::string(name)) != name ? R"( xml:space="preserve")" : "";
  return fmt::format("    <{0}{1}>{2}</{0}>\n", tag, space, xml_text(name));
}

class XmlBifReader {
 public:
  explicit XmlBifReader(const std::filesystem::path& path)
      : file_(files::display_name(path)), elements_(read_xml(path)) {}

  Model read() {
    const XmlElement* root = elements_.data();
    if (root->name != "BIF")
      throw error(root,
                  fmt::format("this is not XMLBIF: it begins with <{}>, and not <BIF>", files::excerpt(root->name)));
    const XmlElement* network = only(root, "NETWORK");
    const auto variables = all(network, "VARIABLE");
    if (variables.empty()) throw error(network, "the network has no variables");
    for (const XmlElement* variable : variables) add_variable(variable);
    has_table_.resize(variables.size());
    for (const XmlElement* definition : all(network, "DEFINITION", "PROBABILITY")) add_definition(definition);
    const size_t bare = std::find(has_table_.begin(), has_table_.end(), false) - has_table_.begin();
    if (bare < variables.size()) {
      throw error(variables[bare], fmt::format("\"{}\" has no <DEFINITION>", model_.variable_name(bare)));
    }
    make_last_variables_children(model_, file_);
    return std::move(model_);
  }

 private:
  Error error(const XmlElement* place, std::string_view cause, mrf_status status = MRF_INVALID) const {
    return files::line_error(file_, place->line, cause, status);
  }

  template <class Call>
  auto located(const XmlElement* place, const Call& call) const {
    try {
      return call();
    } catch (const Error& failure) {
      throw error(place, failure.what(), failure.status());
    }
  }

  std::vector<const XmlElement*> all(const XmlElement* parent, std::string_view name,
                                     std::string_view older_name = "") const {
    std::vector<const XmlElement*> found;
    for (const size_t child : parent->children) {
      if (elements_[child].name == name || elements_[child].name == older_name) found.push_back(&elements_[child]);
    }
    return found;
  }

  const XmlElement* only(const XmlElement* parent, std::string_view name) const {
    const auto found = all(parent, name);
    if (found.size() == 1) return found.front();
    throw error(parent, fmt::format("<{}> needs one <{}>, and has {}", parent->name, name, found.size()));
  }

  void add_variable(const XmlElement* variable) {
    const std::string name = name_in(only(variable, "NAME"));
    if (const auto type = variable->attributes.find("TYPE");
        type != variable->attributes.end() &&
        (boost::iequals(type->second, "decision") || boost::iequals(type->second, "utility"))) {
      throw error(variable, fmt::format("\"{}\" is a {} node; influence diagrams are not read", name, type->second),
                  MRF_UNSUPPORTED);
    }
    Names states;
    std::ranges::transform(all(variable, "OUTCOME", "VALUE"), std::back_inserter(states), name_in);
    located(variable, [&] { model_.add_variable(name, states); });
  }

  std::vector<double> probabilities(const XmlElement* table) const {
    constexpr const char* kBlanks = " \t\r\n";
    const std::string_view text = table->text;
    std::vector<double> values;
    for (size_t begin = 0, end = 0; (begin = text.find_first_not_of(kBlanks, end)) != text.npos;) {
      end = text.find_first_of(kBlanks, begin);
      const std::string_view word = text.substr(begin, end - begin);
      const auto value = files::parse_number(word.ends_with(',') ? word.substr(0, word.size() - 1) : word);
      if (!value) throw error(table, fmt::format("expected a probability, but found \"{}\"", files::excerpt(word)));
      values.push_back(*value);
    }
    return values;
  }

  void add_definition(const XmlElement* definition) {
    std::vector<const XmlElement*> family = all(definition, "GIVEN");
    family.push_back(only(definition, "FOR"));
    std::vector<uint32_t> scope;
    for (const XmlElement* member : family)
      scope.push_back(located(member, [&] { return model_.variable(name_in(member)); }));
    if (has_table_[scope.back()]) {
      throw error(definition, fmt::format("\"{}\" has a <DEFINITION> already", model_.variable_name(scope.back())));
    }
    has_table_[scope.back()] = true;
    const XmlElement* table = only(definition, "TABLE");
    const std::vector<double> values = probabilities(table);
    located(table, [&] { model_.add_factor(scope, values, MRF_VALUES); });
  }

  std::string file_;
  std::vector<XmlElement> elements_;
  Model model_;
  std::vector<bool> has_table_;
};

}  // namespace

Model read_xmlbif(const std::filesystem::path& path) { return XmlBifReader(path).read(); }

mrf_losses write_xmlbif(const Model& model, const std::filesystem::path& path) {
  require_bayesian(model, path);
  const Graph graph = model.graph();
  files::OutputFile file(path);
  file.write("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<BIF VERSION=\"0.3\">\n<NETWORK>\n  <NAME>unknown</NAME>\n");
  for (uint32_t variable = 0; variable < graph.variable_count; ++variable) {
    file.write("  <VARIABLE TYPE=\"nature\">\n" + name_element("NAME", model.variable_name(variable)));
    for (uint32_t state = 0; state < graph.cardinalities[variable]; ++state) {
      file.write(name_element("OUTCOME", model.state_name(variable, state)));
    }
    file.write("  </VARIABLE>\n");
  }
  for (uint32_t factor = 0; factor < graph.factor_count; ++factor) {
    const Family family(model, factor);
    file.write("  <DEFINITION>\n" + name_element("FOR", model.variable_name(family.child)));
    for (const uint32_t parent : family.parents) file.write(name_element("GIVEN", model.variable_name(parent)));
    file.write("    <TABLE>\n");
    for (size_t row = 0; row < family.rows.count(); ++row) file.write("      " + family.probabilities(row, " ") + "\n");
    file.write("    </TABLE>\n  </DEFINITION>\n");
  }
  file.write("</NETWORK>\n</BIF>\n");
  file.commit();
  return losses_by_plain_tables(model);
}

}  // namespace mrf::formats
