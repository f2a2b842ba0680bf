#include "emulator/blobs/blob_listing.hpp"

#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include <expat.h>

#include "base/io/shared_library.hpp"
#include "base/url.hpp"

namespace batchite::emulator {
namespace {

struct ExpatLibrary {
  SharedLibrary library{"libexpat.so.1"};
  decltype(&XML_ParserCreate) create = library["XML_ParserCreate"];
  decltype(&XML_ParserFree) destroy = library["XML_ParserFree"];
  decltype(&XML_SetUserData) setData = library["XML_SetUserData"];
  decltype(&XML_SetElementHandler) onElements = library["XML_SetElementHandler"];
  decltype(&XML_SetCharacterDataHandler) onText = library["XML_SetCharacterDataHandler"];
  decltype(&XML_SetStartDoctypeDeclHandler) onDoctype = library["XML_SetStartDoctypeDeclHandler"];
  decltype(&XML_Parse) parse = library["XML_Parse"];
  decltype(&XML_StopParser) stop = library["XML_StopParser"];
};

const ExpatLibrary& expat() {
  static const ExpatLibrary library;
  return library;
}

/// Builds no tree, and refuses a DTD and deep nesting, so no page costs much more than its size.
class ListingReader {
 public:
  BlobPage read(std::string_view xml) {
    XML_Parser parser = parser_.get();
    expat().setData(parser, this);
    expat().onElements(parser, call<&ListingReader::open>, call<&ListingReader::close>);
    expat().onText(parser, call<&ListingReader::addText>);
    expat().onDoctype(
        parser, [](void* self, auto... /*names*/) { static_cast<ListingReader*>(self)->stop(); });
    if (expat().parse(parser, xml.data(), static_cast<int>(xml.size()), 1) != XML_STATUS_OK) {
      throw std::runtime_error(fault_);
    }
    return std::move(page_);
  }

 private:
  template <auto Step, class... Arguments>
  static void call(void* self, Arguments... arguments) {
    (static_cast<ListingReader*>(self)->*Step)(arguments...);
  }

  void stop() { expat().stop(parser_.get(), XML_FALSE); }

  void open(std::string_view tag, const char** attributes) {
    constexpr std::size_t longestPath = 1024;
    if (path_.size() > longestPath || (path_.empty() && tag != "EnumerationResults")) stop();
    path_.append("/").append(tag);
    text_.clear();
    encoded_ = false;
    for (const char** pair = attributes; *pair != nullptr; pair += 2) {
      if (std::string_view(pair[0]) == "Encoded") encoded_ = std::string_view(pair[1]) == "true";
    }
  }

  void addText(const char* text, int size) { text_.append(text, static_cast<std::size_t>(size)); }

  void close(std::string_view tag) {
    if (path_ == "/EnumerationResults/NextMarker") page_.nextMarker = value().value_or("");
    if (path_.ends_with("/Blobs/Blob/Name")) name_ = value();
    if (tag == "ResourceType") isFolder_ = text_ == "directory";
    if (path_.ends_with("/Blobs/Blob")) addBlob();
    path_.resize(path_.rfind('/'));
  }

  [[nodiscard]] std::optional<std::string> value() const {
    if (!encoded_) return text_;
    const auto decoded = parseQuery("name=" + text_);
    return decoded ? std::optional(decoded->front().value) : std::nullopt;
  }

  void addBlob() {
    if (const auto name = std::exchange(name_, {})) {
      page_.names.push_back(std::exchange(isFolder_, false) ? *name + '/' : *name);
    } else {
      fault_ = "The server lists a blob with no name";
      stop();
    }
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{expat().create(nullptr),
                                                                       expat().destroy};
  const char* fault_ = "The server's answer is not a list of blobs";
  BlobPage page_;
  // Of the innermost element.
  std::string path_;
  std::string text_;
  bool encoded_ = false;
  // Of the blob that is being read.
  std::optional<std::string> name_;
  bool isFolder_ = false;
};

}  // namespace

BlobPage parseBlobPage(std::string_view xml) {
  return ListingReader().read(xml);
}

}  // namespace batchite::emulator
