#include "api/batch/listing.hpp"

#include <algorithm>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>

namespace batchite::api::batch {

Page::Page(const Call& call, std::string_view entitySet, int mostItems)
    : json_(beginAnswer(call.base(), entitySet)), selection_(readSelection(call, entitySet)) {
  const auto wanted = parseNumber<int>(call.query("maxresults").value_or("1000"));
  if (!wanted) throw call.invalidQuery("maxresults", "MaxResults must be an integer");
  if (*wanted < 1) throw call.invalidQuery("maxresults", "MaxResults cannot be less than 1");
  if (*wanted > 1000) throw call.invalidQuery("maxresults", "MaxResults cannot be more than 1000");
  room_ = std::min(*wanted, mostItems);

  // Clients escape the link in different ways when they sign it, so the token uses only characters
  // that need no escaping.
  try {
    after_ = boost::algorithm::unhex(std::string(call.query("$skiptoken").value_or("")));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw call.invalidQuery("$skiptoken", "It is not from a list's odata.nextLink");
  }
  link_ = call.base() + call.target.encodedPath + '?';
  for (const auto& [name, value] : call.target.query) {
    if (equalNoCase(name, "$skiptoken") || value.empty()) continue;
    link_ += percentEncode(name, "$") + '=' + percentEncode(value) + '&';
  }
  json_.key("value").beginArray();
}

void Page::closeItem() {
  if (itemOpen_) json_.endObject();
}

JsonWriter& Page::addItem() {
  closeItem();
  itemOpen_ = true;
  --room_;
  json_.beginObject().select(selection_);
  return json_;
}

Response Page::finish() {
  closeItem();
  return finishAnswer(json_.endArray());
}

Response Page::finishBehind(std::string_view lastKey) {
  closeItem();
  json_.endArray().member("odata.nextLink",
                          link_ + "$skiptoken=" + boost::algorithm::hex(std::string(lastKey)));
  return finishAnswer(json_);
}

Filter readFilter(const Call& call, const std::vector<FilterProperty>& properties) {
  const auto text = call.query("$filter");
  try {
    return text ? Filter(*text, properties) : Filter();
  } catch (const std::invalid_argument& problem) {
    throw call.invalidQuery("$filter", problem.what());
  }
}

}  // namespace batchite::api::batch
