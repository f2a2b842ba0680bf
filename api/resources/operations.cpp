// The operations that all kinds of record share.

#include "api/resources/operations.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/management/bodies.hpp"
#include "api/ports/host.hpp"
#include "api/resources/address.hpp"
#include "api/resources/providers.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::management::resources {
namespace {

constexpr std::size_t mostRecords = 10'000;

/// What a client gives, and is shown, beside a resource's id, name and type.
constexpr std::array envelope{"location", "tags", "sku", "kind", "zones", "identity", "properties"};

Json shownBody(const Call& call, const Records::Entry& entry) {
  const auto& [id, record] = entry;
  const Kind& kind = *kindOf(record.type);
  Json shown{{"id", id}, {"name", nameIn(id)}, {"type", kind.type}};
  for (const char* name : envelope) {
    if (record.body->contains(name)) shown[name] = record.body->at(name);
  }
  for (const Kind* child : kindsWithin(kind)) {
    if (!child->isInline) continue;
    Json& list = shown["properties"][nameIn(child->type)] = Json::array();
    for (const Records::Entry& inner : call.records.within(id)) {
      if (inner.second.type == child->type) list.push_back(shownBody(call, inner));
    }
  }
  if (kind.show != nullptr) kind.show(call, shown);
  return shown;
}

Description describeRecord(const Call& call, const Records::Entry& entry, bool brief = false) {
  Description item{entry.first, nameIn(entry.first), entry.second.type};
  item.others = [&call, &entry, brief](JsonWriter& json) {
    const Json shown = shownBody(call, entry);
    for (const std::string_view name : envelope) {
      const auto member = shown.find(name);
      if (member == shown.end() || (brief && name == "properties")) continue;
      // An id holds whatever bytes its path had.
      json.key(name).raw(member->dump(-1, ' ', false, Json::error_handler_t::replace));
    }
  };
  return item;
}

void checkResourceName(const Kind& kind, const std::string& name) {
  if (kind.isImplied ? equalNoCase(name, "default")
                     : name.size() <= kind.longestName && isSpeltWith(name, kind.punctuation)) {
    return;
  }
  const std::string rule = kind.isImplied
                               ? "It must be 'default'"
                               : fmt::format("It can have up to {} letters, digits and '{}'",
                                             kind.longestName, kind.punctuation);
  throw ArmError(400, "InvalidResourceName",
                 fmt::format("Resource name '{}' is invalid. {}.", name, rule));
}

void settleLocation(Draft& draft) {
  const std::string location = regionName(textAt(draft.body, "/location"));
  if (draft.before != nullptr && textAt(*draft.before, "/location") != location) {
    throw wrongLocation(draft.name, textAt(*draft.before, "/location"), nameIn(draft.scope),
                        location);
  }
  draft.body["location"] = location;
  draft.body.emplace("tags", Json::object());
}

/// `given` on top of the kind's defaults or, for a PATCH, of what is there. Changes nothing.
Draft readDraft(const Call& call, const Kind& kind, const std::string& scope,
                const std::string& name, const Json& given) {
  Draft draft{scope, name, idOf(kind, scope, name)};
  if (const Records::Entry* old = call.records.find(draft.id))
    draft.before = old->second.body.get();
  const bool patches = call.request.method == "PATCH" && draft.before != nullptr;
  draft.body = patches ? *draft.before : Json::parse(kind.defaults);
  Json changes{{"properties", Json::object()}};
  for (const char* member : envelope) {
    if (given.contains(member) && !given.at(member).is_null()) changes[member] = given.at(member);
  }
  if (!changes["properties"].is_object()) {
    throw invalidSetting("properties", "It must be a JSON object");
  }
  // Tags are replaced, and not merged.
  if (changes.contains("tags")) draft.body.erase("tags");
  draft.body.merge_patch(changes);
  checkResourceName(kind, name);
  if (kind.place == Place::group) settleLocation(draft);
  if (kind.settle != nullptr) kind.settle(call, draft);
  return draft;
}

/// The new content of a collection that a body gives within its parent.
struct InlineList {
  const Kind* kind = nullptr;
  ById<Draft> drafts;
};

std::vector<InlineList> takeInlineLists(const Call& call, const Kind& kind, Draft& parent) {
  std::vector<InlineList> lists;
  Json& properties = parent.body["properties"];
  for (const Kind* child : kindsWithin(kind)) {
    const std::string member = nameIn(child->type);
    if (!child->isInline || !properties.contains(member)) continue;
    if (!properties[member].is_array()) {
      throw invalidSetting("properties." + member, "It must be a JSON array");
    }
    InlineList& list = lists.emplace_back(InlineList{child});
    for (const Json& item : properties[member]) {
      Draft draft = readDraft(call, *child, parent.id, textAt(item, "/name"), item);
      const std::string id = draft.id;
      if (!list.drafts.emplace(id, std::move(draft)).second) {
        throw invalidSetting("properties." + member, nameIn(id) + " is listed twice");
      }
    }
    properties.erase(member);
  }
  return lists;
}

void replaceList(Records& records, const std::string& parentId, InlineList& list) {
  std::vector<std::string> dropped;
  records.forEach(list.kind->type, parentId, [&](const std::string& id, const Json&) {
    if (!list.drafts.contains(id)) dropped.push_back(id);
  });
  for (const std::string& id : dropped) records.erase(id);
  for (auto& [id, draft] : list.drafts) keep(records, *list.kind, std::move(draft));
}

/// Whether storage must be asked first. If so, the handler changes nothing, and is called again
/// when storage has answered.
bool hasErrand(const Call& call) {
  return call.storageTurn != nullptr && call.storageTurn->errand;
}

Response putRecord(const Call& call, const Kind& kind, const std::string& scope,
                   const std::string& name) {
  Draft draft = readDraft(call, kind, scope, name, readAnyResource(call));
  std::vector<InlineList> lists = takeInlineLists(call, kind, draft);
  if (hasErrand(call)) return {};
  const bool isNew = draft.before == nullptr;
  std::size_t added = isNew ? 1 : 0;
  for (const InlineList& list : lists) {
    added += std::ranges::count(std::views::values(list.drafts), nullptr, &Draft::before);
  }
  if (added > 0 && call.records.all().size() + added > mostRecords) {
    throw ArmError(409, "ResourceQuotaExceeded",
                   fmt::format("batchite holds at most {} resources beside Batch's.", mostRecords));
  }
  const std::string id = draft.id;
  keep(call.records, kind, std::move(draft));
  for (InlineList& list : lists) replaceList(call.records, id, list);
  if (!kind.notice.empty()) noticeEchoed(call, id, std::string(kind.notice));
  return itemAnswer(describeRecord(call, *call.records.find(id)), isNew ? kind.createdStatus : 200);
}

Response deleteRecord(const Call& call, const Kind& kind, const std::string& id) {
  const Records::Entry* entry = call.records.find(id);
  if (entry == nullptr) return {.status = 204};
  if (kind.release != nullptr) kind.release(call, entry->first, *entry->second.body);
  if (hasErrand(call)) return {};
  Response response = kind.answersDeletion ? itemAnswer(describeRecord(call, *entry)) : Response();
  call.records.erase(id);
  return response;
}

Response listRecords(const Call& call, const Kind& kind, const std::string& scope) {
  std::vector<Description> items;
  const bool picks = kind.isListed != nullptr;
  const std::string collection = idOf(kind, scope, "");
  for (const Records::Entry& entry : call.records.within(picks ? "" : scope)) {
    if (entry.second.type != kind.type) continue;
    if (picks ? kind.isListed(call, scope, *entry.second.body)
              : kind.place == Place::group || startsWithNoCase(entry.first, collection)) {
      items.push_back(describeRecord(call, entry));
    }
  }
  return picks ? pageAnswer(items) : listAnswer(call, items);
}

/// Whether a resource of that kind, or a list of them, can be where the address says.
bool fitsPlace(const Kind& kind, const Address& address) {
  const auto scope = address.scope;
  if (scope.size() < 2 || !equalNoCase(scope[0], "subscriptions")) return false;
  if (scope.size() == 2) return kind.place == Place::anyScope || address.name.empty();
  return equalNoCase(scope[2], "resourceGroups") &&
         (kind.place != Place::group || scope.size() == 4);
}

}  // namespace

void keep(Records& records, const Kind& kind, Draft draft) {
  if (kind.place != Place::anyScope && !kind.isImplied) {
    draft.body["properties"]["provisioningState"] = "Succeeded";
  }
  records.put(draft.id,
              {std::string(kind.type), std::make_shared<const Json>(std::move(draft.body))});
  for (const Kind* child : kindsWithin(kind)) {
    const std::string id = idOf(*child, draft.id, "default");
    if (!child->isImplied || records.find(id) != nullptr) continue;
    keep(records, *child, {.id = id, .body = Json::parse(child->defaults)});
  }
}

void noticeEchoed(const Call& call, const std::string& id, std::string message) {
  call.accounts.home().host().notice({notices::onlyEchoed, id, std::move(message)});
}

std::optional<Response> serveRecord(const Call& call) {
  const auto& segments = call.target.segments;
  const std::optional<Address> address = addressOf(segments);
  const Kind* kind = address ? kindOf(address->type) : nullptr;
  if (kind == nullptr || !fitsPlace(*kind, *address)) return std::nullopt;
  if (std::ranges::any_of(segments, [](const auto& part) { return nameIn(part) != part; })) {
    throw ArmError(400, "InvalidResourceName", "A resource's name cannot hold a slash.");
  }
  const std::string& method = call.request.method;
  const std::string scope = existingScope(call, address->scope);
  if (address->name.empty()) {
    return method == "GET" ? std::optional(listRecords(call, *kind, scope)) : std::nullopt;
  }
  const std::string id = idOf(*kind, scope, address->name);
  if (method == "DELETE" && !kind->isImplied) return deleteRecord(call, *kind, id);
  const Records::Entry* entry = call.records.find(id);
  if (entry == nullptr && method != "PUT") {
    throw resourceNotFound(kind->type, address->name, address->scope.size() > 3 ? segments[3] : "");
  }
  if (method == "GET") return itemAnswer(describeRecord(call, *entry));
  if (method == "PUT" || method == "PATCH") return putRecord(call, *kind, scope, address->name);
  return std::nullopt;
}

std::vector<Description> recordsIn(const Call& call, const std::string& groupId) {
  std::vector<Description> items;
  for (const Records::Entry& entry : call.records.within(groupId)) {
    const Kind* kind = kindOf(entry.second.type);
    if (kind == nullptr || kind->place != Place::group) continue;
    items.push_back(describeRecord(call, entry, /*brief=*/true));
  }
  return items;
}

}  // namespace batchite::api::management::resources
