#include "emulator/blobs/blob_listing.hpp"

#include <optional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <fmt/core.h>

#include "base/url.hpp"

namespace batchite::emulator {
namespace {

/// The text of the first element `tag`, which holds no other. Only such leaves go to the parser,
/// since it recurses without limit and its tree is many times the size of a page.
std::optional<std::string> leafText(std::string_view xml, const std::string& tag) {
  const std::size_t start = xml.find('<' + tag);
  const std::size_t end = xml.find('<', start + 1);
  if (start == std::string_view::npos || end == std::string_view::npos ||
      !xml.substr(end).starts_with("</" + tag + '>')) {
    return std::nullopt;
  }
  std::istringstream element(fmt::format("{}</{}>", xml.substr(start, end - start), tag));
  boost::property_tree::ptree tree;
  boost::property_tree::read_xml(element, tree);
  auto text = tree.get<std::string>(tag);
  if (tree.get(tag + ".<xmlattr>.Encoded", "") != "true") return text;
  const auto decoded = parseQuery("name=" + text);
  return decoded ? std::optional(decoded->front().value) : std::nullopt;
}

}  // namespace

BlobPage parseBlobPage(std::string_view xml) {
  if (xml.find("</EnumerationResults>") == std::string_view::npos) {
    throw std::runtime_error("The server's answer is not a list of blobs");
  }
  BlobPage page{.nextMarker = leafText(xml, "NextMarker").value_or("")};
  for (std::size_t start = xml.find("<Blob>"); start != std::string_view::npos;) {
    const std::size_t next = xml.find("<Blob>", start + 1);
    const std::string_view blob = xml.substr(start, next - start);
    auto name = leafText(blob, "Name");
    if (!name) throw std::runtime_error("The server lists a blob with no name");
    if (leafText(blob, "ResourceType") == "directory") *name += '/';
    page.names.push_back(std::move(*name));
    start = next;
  }
  return page;
}

}  // namespace batchite::emulator
