#include "emulator/blobs/xml.hpp"

#include <cstddef>
#include <memory>

#include <expat.h>
#include <fmt/core.h>

namespace batchite::emulator {
namespace {

class XmlReader {
 public:
  XmlReader(std::string_view root, const std::function<void(const XmlElement&)>& visit)
      : root_(root), visit_(visit) {}

  bool read(std::string_view xml) {
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, call<&XmlReader::open>, call<&XmlReader::close>);
    XML_SetCharacterDataHandler(parser, call<&XmlReader::addText>);
    XML_SetStartDoctypeDeclHandler(
        parser, [](void* self, auto... /*names*/) { static_cast<XmlReader*>(self)->stop(); });
    return XML_Parse(parser, xml.data(), static_cast<int>(xml.size()), 1) == XML_STATUS_OK;
  }

 private:
  template <auto Step, class... Arguments>
  static void call(void* self, Arguments... arguments) {
    (static_cast<XmlReader*>(self)->*Step)(arguments...);
  }

  void stop() { XML_StopParser(parser_.get(), XML_FALSE); }

  void open(std::string_view tag, const char** attributes) {
    constexpr std::size_t longestPath = 1024;
    std::string& path = innermost_.path;
    if (path.size() > longestPath || (path.empty() && tag != root_)) stop();
    path.append("/").append(tag);
    innermost_.text.clear();
    innermost_.isEncoded = false;
    for (const char** pair = attributes; *pair != nullptr; pair += 2) {
      if (std::string_view(pair[0]) == "Encoded") {
        innermost_.isEncoded = std::string_view(pair[1]) == "true";
      }
    }
  }

  void addText(const char* text, int size) {
    innermost_.text.append(text, static_cast<std::size_t>(size));
  }

  void close(std::string_view /*tag*/) {
    visit_(innermost_);
    innermost_.path.resize(innermost_.path.rfind('/'));
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::string_view root_;
  const std::function<void(const XmlElement&)>& visit_;
  XmlElement innermost_;
};

}  // namespace

bool readXml(std::string_view xml, std::string_view root,
             const std::function<void(const XmlElement&)>& visit) {
  return XmlReader(root, visit).read(xml);
}

std::string flatXml(std::string_view root, const NameValues& elements) {
  std::string xml = fmt::format(R"(<?xml version="1.0" encoding="utf-8"?><{}>)", root);
  for (const auto& [name, text] : elements) {
    xml += '<' + name + '>';
    for (const char letter : text) {
      const bool isMarkup = letter == '<' || letter == '>' || letter == '&';
      xml += isMarkup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    xml += "</" + name + '>';
  }
  return fmt::format("{}</{}>", xml, root);
}

}  // namespace batchite::emulator
