#include "hpc/batch/stored_text.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace batchite::hpc {
namespace {

constexpr std::size_t variableBytes = 100'000;

std::string encodeStored(std::string_view text) {
  static constexpr boost::urls::grammar::lut_chars plain([](char letter) {
    return (letter >= ' ' && letter <= '~' && letter != '%' && letter != '$') || letter == '\n';
  });
  return boost::urls::encode(text, plain);
}

std::string decodeStored(std::string_view text) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  return encoded ? encoded->decode() : std::string(text);
}

std::string partName(std::string_view name, std::size_t part) {
  return fmt::format("{}{}_{}", storedListPrefix, name, part);
}

}  // namespace

Json toMetadata(const NameValues& pairs) {
  Json metadata = Json::array();
  for (const auto& [name, value] : pairs) {
    metadata.push_back({{"name", name}, {"value", encodeStored(value)}});
  }
  return metadata;
}

NameValues metadataOf(const Json& record) {
  NameValues pairs;
  for (const Json& item : record.value("metadata", Json::array())) {
    pairs.push_back({item.value("name", ""), decodeStored(item.value("value", ""))});
  }
  return pairs;
}

void storeList(Variables& variables, std::string_view name, const Words& list) {
  std::string text;
  for (const std::string& item : list) text += encodeStored(item + '\0');
  for (std::size_t part = 0; part * variableBytes < text.size(); ++part) {
    variables[partName(name, part)] = text.substr(part * variableBytes, variableBytes);
  }
}

Words storedList(const Variables& variables, std::string_view name) {
  std::string text;
  for (std::size_t part = 0; variables.contains(partName(name, part)); ++part) {
    text += variables.at(partName(name, part));
  }
  text = decodeStored(text);
  Words list;
  for (std::string_view rest = text; !rest.empty();) list.emplace_back(takePart(rest, {"\0", 1}));
  return list;
}

}  // namespace batchite::hpc
