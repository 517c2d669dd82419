#include "host/formats/xml.h"

#include <expat.h>
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <memory>

#include "host/files/input.h"
#include "host/files/text.h"

namespace mrf::formats {
namespace {

std::string in_capitals(const char* name) { return boost::to_upper_copy(std::string(name), std::locale::classic()); }

class XmlReader {
 public:
  explicit XmlReader(const std::filesystem::path& path) : chunks_(path, files::Contents::kKept) {
    if (parser_ == nullptr) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on<&XmlReader::open>, on<&XmlReader::close>);
    XML_SetCharacterDataHandler(parser_.get(), on<&XmlReader::add_text>);
  }

  std::vector<XmlElement> read() {
    for (bool is_last = false; !is_last;) {
      const std::string_view chunk = chunks_.next();
      is_last = chunk.empty();
      const auto status = XML_Parse(parser_.get(), chunk.data(), static_cast<int>(chunk.size()), is_last ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status == XML_STATUS_OK) continue;
      throw files::line_error(
          chunks_.name(), XML_GetCurrentLineNumber(parser_.get()),
          is_last ? "the file ends inside the XML; is it cut off?"
                  : fmt::format("this is not well-formed XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    return std::move(elements_);
  }

 private:
  // No exception may pass through Expat.
  template <auto kHandler, class... Arguments>
  static void on(void* data, Arguments... arguments) {
    auto& self = *static_cast<XmlReader*>(data);
    try {
      if (!self.failure_) (self.*kHandler)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
  }

  void open(const char* name, const char** attributes) {
    if (!open_.empty()) elements_[open_.back()].children.push_back(elements_.size());
    open_.push_back(elements_.size());
    elements_.push_back({.name = in_capitals(name), .line = XML_GetCurrentLineNumber(parser_.get())});
    for (; *attributes != nullptr; attributes += 2)
      elements_.back().attributes[in_capitals(attributes[0])] = attributes[1];
  }

  void close(const char* /*name*/) { open_.pop_back(); }
  void add_text(const char* text, int length) { elements_[open_.back()].text.append(text, length); }

  files::ChunkReader chunks_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::vector<XmlElement> elements_;
  std::vector<size_t> open_;
  std::exception_ptr failure_;
};

}  // namespace

std::vector<XmlElement> read_xml(const std::filesystem::path& path) { return XmlReader(path).read(); }

std::string xml_text(std::string_view text) {
  const auto refuse = [&] {
    throw Error(MRF_UNSUPPORTED, fmt::format("XML cannot hold the control character in \"{}\"; use .json or .mrf",
                                             files::excerpt(text)));
  };
  if (text.find("\uFFFE") != text.npos || text.find("\uFFFF") != text.npos) refuse();
  std::string escaped;
  for (const char letter : text) {
    const bool is_special = std::string_view("&<>\t\r\n").find(letter) != std::string_view::npos;
    if (!is_special && static_cast<uint8_t>(letter) < ' ') refuse();
    escaped += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

}  // namespace mrf::formats
