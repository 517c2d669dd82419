// An XML file as a list of its elements, read by Expat; and text as XML.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace mrf::formats {

// The names of elements and of attributes are in capitals.
struct XmlElement {
  std::string name;
  std::map<std::string, std::string> attributes = {};
  std::string text = {};  // Its own, and not its children's.
  uint64_t line = 0;
  std::vector<size_t> children = {};  // Positions in the list.
};

// The root comes first. No external entity is read.
std::vector<XmlElement> read_xml(const std::filesystem::path& path);

// Throws for a control character that XML cannot hold.
std::string xml_text(std::string_view text);

}  // namespace mrf::formats
