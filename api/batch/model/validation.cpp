#include "api/batch/model/validation.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "api/batch/model/skimming.hpp"
#include "api/batch/retirements.hpp"
#include "base/json/depth.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::batch {
namespace {

using Json = nlohmann::json;

// What a client that sends back a resource as it read it will include.
constexpr std::string_view serviceMembers =
    "url|eTag|lastModified|creationTime|state|stateTransitionTime|previousState|"
    "previousStateTransitionTime|executionInfo|nodeInfo|stats|allocationState|"
    "allocationStateTransitionTime|resizeErrors|currentDedicatedNodes|currentLowPriorityNodes|"
    "currentNodeCommunicationMode|autoScaleRun|identity";

BatchError unreadable(std::string reason) {
  return {errors::invalidRequestBody, std::move(reason)};
}

BatchError wrongType(std::string_view type) {
  return unreadable(fmt::format(
      "Cannot convert a primitive value to the expected type '{}'. See the inner exception for "
      "more details.",
      type));
}

/// `text` is the request's body, or the shorter form of it that `skimCollection` made.
Json parseBody(const Call& call, const std::string& text) {
  const auto type = call.request.header("Content-Type");
  if (type && lower(*type).find("odata=") == std::string::npos) {
    call.host.notice(
        {notices::unusualContentType, "",
         "A body was read although its Content-Type is not the one that Azure asks for."});
  }
  if (isTooDeep(text)) {
    throw unreadable(fmt::format("The body is nested more than {} levels deep", maxBodyDepth));
  }
  try {
    Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    // Parse the original body, so that the error gives the right position.
    if (json.is_discarded()) json = Json::parse(call.request.body);
    return json;
  } catch (const Json::exception& error) {
    std::string_view message = error.what();
    // The parser goes on to quote the body, which may hold a password.
    message = message.substr(0, message.find("; last read"));
    throw unreadable(std::string(message.substr(message.find("] ") + 2, 300)));
  }
}

bool isAnnotation(std::string_view name) {
  return name.find("odata.") != std::string_view::npos;
}

/// Removes the members, at any depth, that `unwanted` picks by name and value.
void dropMembers(Json& json, bool (*unwanted)(const std::string&, const Json&)) {
  if (!json.is_structured()) return;
  for (auto child = json.begin(); child != json.end();) {
    dropMembers(*child, unwanted);
    child =
        json.is_object() && unwanted(child.key(), *child) ? json.erase(child) : std::next(child);
  }
}

/// The JSON text to echo for a value that has no model. Its secrets are found by name and dropped.
std::string echoOf(Json json) {
  dropMembers(json, [](const std::string& name, const Json&) { return isSecretMember(name); });
  return json.dump();
}

Json parseArmBody(std::string_view text) {
  if (text.empty()) return Json::object();
  if (isTooDeep(text)) {
    throw std::invalid_argument(fmt::format("It is nested more than {} levels deep", maxBodyDepth));
  }
  try {
    Json json = Json::parse(text);
    if (!json.is_object()) throw std::invalid_argument("It must be a JSON object");
    dropMembers(json, [](const std::string&, const Json& member) { return member.is_null(); });
    return json;
  } catch (const Json::parse_error& error) {
    // The parser's own message quotes the body, which may hold a password.
    throw std::invalid_argument(fmt::format("It is not JSON, at byte {}", error.byte));
  } catch (const Json::out_of_range&) {
    throw std::invalid_argument("A number is out of range");
  }
}

class Validator {
 public:
  explicit Validator(const Call& call)
      : version_(call.version), host_(&call.host), operation_(call.operation) {}
  Validator(Dialect dialect, Version version, Host* host)
      : dialect_(dialect), version_(version), host_(host) {}

  Value readRoot(const Json& json, const Body& body) {
    return {*body.model, readMembers(json, *body.model, body)};
  }

  void complete(Value& object) {
    for (const Field& field : object.field()->members) {
      if (Value* member = object.find(field.name)) {
        checkItemCount(field.isList ? member->children().size() : 0, field);
        for (Value& item : field.isList ? object.itemsOf(field.name) : std::span(member, 1)) {
          if (field.type == FieldType::object) complete(item);
          if (field.type == FieldType::integer) checkRange(item.integer(), field);
          if (field.type == FieldType::text || field.type == FieldType::id) {
            checkText(item.text(), field);
          }
        }
      } else if (isRequired({}, field)) {
        throw missingProperty(field.name);
      } else if (!field.fallback.empty()) {
        object.set(field.name, read(defaultOf(field), field).data());
      }
    }
  }

  static void checkTextMember(const Body& body, std::string_view name, const std::string& text) {
    checkText(text, *std::ranges::find(body.model->members, name, &Field::name));
  }

 private:
  Value::Children readMembers(const Json& json, const Field& owner, const Body& body) {
    if (!json.is_object()) throw unreadable(expected("an object", owner));
    if (owner.mayBeEmpty && json.empty()) return {};
    std::vector<const Json*> given(owner.members.size());
    std::vector<Value::Unknown> unknown;
    for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) {
      if (dialect_ == Dialect::arm && countsAsNone(member, name, owner)) continue;
      const auto field = std::ranges::find_if(owner.members, [&, &name = name](const Field& known) {
        return isCalled(known, name, owner) && known.versions.include(version_);
      });
      const bool modelled = field != owner.members.end();
      if (member.is_null() || (modelled && field->isReadOnly)) continue;
      if (modelled && takes(body, *field)) {
        given[field - owner.members.begin()] = &member;
      } else if (owner.unknownMembers == UnknownMembers::kept) {
        unknown.push_back({name, echoOf(member)});
      } else if (owner.unknownMembers == UnknownMembers::ignored ||
                 (body.replaces && (modelled || findListed(serviceMembers, name)))) {
        continue;
      } else if (modelled) {
        throw unknownProperty(name, typeOf(owner));
      } else if (echoesUnknown(name, typeOf(owner), version_)) {
        unknown.push_back({name, member.dump()});
      }
    }

    Value::Children members;
    for (std::size_t index = 0; index < given.size(); ++index) {
      const Field& field = owner.members[index];
      if (given[index] != nullptr) {
        members.push_back(read(*given[index], field));
        if (field.isInert && !given[index]->empty()) noticeInert(field);
        if (field.isRetired && host_ != nullptr) noteRetiredFeature(*host_, field.name);
      } else if (isRequired(body, field)) {
        throw missingProperty(field.isArm ? pathTo(field) : field.name);
      } else if (!field.fallback.empty() && takes(body, field) &&
                 (body.only.empty() || body.replaces)) {
        members.push_back(read(defaultOf(field), field));
      }
    }
    if (!unknown.empty()) members.emplace_back(std::move(unknown));
    return members;
  }

  /// Resource Manager passes objects with a fixed set of members on to the data plane, so in those
  /// the data plane's name for a member is accepted too.
  [[nodiscard]] bool isCalled(const Field& field, std::string_view name, const Field& owner) const {
    return (owner.unknownMembers == UnknownMembers::refused && equalNoCase(field.name, name)) ||
           (dialect_ == Dialect::arm && equalNoCase(field.nameIn(dialect_), name));
  }

  /// Terraform sends an empty text for a choice that its user left out, whatever the api-version.
  [[nodiscard]] bool countsAsNone(const Json& json, std::string_view name,
                                  const Field& owner) const {
    if (!json.is_string() || !stringOf(json).empty()) return false;
    return std::ranges::any_of(owner.members, [&](const Field& field) {
      if (!isCalled(field, name, owner) || (field.isArm && field.isList)) return false;
      return field.type == FieldType::choice ||
             (field.type == FieldType::text && field.isArm && field.isRequired);
    });
  }

  [[nodiscard]] std::string_view typeOf(const Field& owner) const {
    return owner.name.empty() ? operation_ : owner.name;
  }

  static Json defaultOf(const Field& field) {
    if (!field.isList && field.type != FieldType::object) return field.fallback;
    return field.fallback == "{}" ? Json::object() : Json::parse(field.fallback);
  }

  static bool takes(const Body& body, const Field& field) {
    return body.only.empty() || findListed(body.only, field.name);
  }

  [[nodiscard]] bool isRequired(const Body& body, const Field& field) const {
    return field.versions.include(version_) &&
           (body.only.empty() ? field.isRequired
                              : findListed(body.required, field.name).has_value());
  }

  void noticeInert(const Field& field) const {
    if (host_ == nullptr) return;
    host_->notice({notices::onlyEchoed, "",
                   fmt::format("{} is validated and echoed, but has no effect here.", field.name)});
  }

  static std::string expected(std::string_view what, const Field& field) {
    return field.name.empty() ? fmt::format("The body must be {}", what)
                              : fmt::format("The property '{}' must be {}", field.name, what);
  }

  static void checkItemCount(std::size_t count, const Field& field) {
    if (count <= field.mostItems) return;
    throw invalidSetting(field.name, fmt::format("It can have at most {} items", field.mostItems));
  }

  Value read(const Json& json, const Field& field) {
    if (field.isArm) return readArm(json, field);
    if (!field.isList) return {field, readOne(json, field)};
    if (!json.is_array()) throw unreadable(expected("an array", field));
    checkItemCount(json.size(), field);
    Value::Children items;
    items.reserve(json.size());
    for (const Json& item : json) items.emplace_back(field, readOne(item, field));
    return {field, std::move(items)};
  }

  Value::Data readOne(const Json& json, const Field& field) {
    switch (field.type) {
      case FieldType::object: return readMembers(json, field, {});
      case FieldType::anyObject:
        if (!json.is_object()) throw unreadable(expected("an object", field));
        return json.dump();
      case FieldType::integer: return readInteger(json, field);
      case FieldType::flag: return readFlag(json);
      case FieldType::time: return readParsed(json, parseTime, "Edm.DateTime");
      case FieldType::duration: return readDuration(json, field);
      case FieldType::choice: return readChoice(stringOf(json), field);
      default: checkText(stringOf(json), field); return stringOf(json);
    }
  }

  [[nodiscard]] std::string pathTo(const Field& field) const {
    return fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", field.nameIn(dialect_));
  }

  Value readArm(const Json& json, const Field& field) {
    std::string parent = std::exchange(path_, pathTo(field));
    Value value(field, field.isList ? readArmItems(json, field) : readArmOne(json, field));
    path_ = std::move(parent);
    return value;
  }

  Value::Children readArmItems(const Json& json, const Field& field) {
    requireType(json, Json::value_t::array);
    // An error's path starts again inside each item. An item that is not an object reads as `{}`.
    const bool ofObjects = field.type == FieldType::object;
    path_ = ofObjects ? "" : field.name;
    Value::Children items;
    for (const Json& item : json) {
      if (ofObjects && !item.is_object()) {
        items.emplace_back(field, readArmOne(Json::object(), field));
      } else if (!item.is_null() && item != Json("")) {
        items.emplace_back(field, readArmOne(item, field));
      }
    }
    return items;
  }

  Value::Data readArmOne(const Json& json, const Field& field) {
    switch (field.type) {
      case FieldType::anyObject: return echoOf(json);
      case FieldType::textMap: return readTextMap(json);
      case FieldType::integer: return readArmInteger(json, field);
      case FieldType::object: requireType(json, Json::value_t::object); break;
      case FieldType::flag: requireType(json, Json::value_t::boolean); break;
      default: requireType(json, Json::value_t::string);
    }
    if (field.type == FieldType::choice && !findListed(field.choices, stringOf(json))) {
      std::vector<std::string_view> words;
      for (std::string_view rest = field.choices; !rest.empty();)
        words.push_back(takePart(rest, "|"));
      throw invalidSetting(path_, fmt::format("It must be one of {}", fmt::join(words, ", ")));
    }
    return readOne(json, field);
  }

  void requireType(const Json& json, Json::value_t type) const {
    if (json.type() == type) return;
    throw invalidSetting(path_, fmt::format("It must be a JSON {}", Json(type).type_name()));
  }

  [[nodiscard]] NameValues readTextMap(const Json& json) const {
    requireType(json, Json::value_t::object);
    NameValues map;
    for (const auto& [name, text] : json.get_ref<const Json::object_t&>()) {
      if (!text.is_string()) throw invalidSetting(path_, "Each value must be a JSON string");
      map.push_back({name, stringOf(text)});
    }
    return map;
  }

  [[nodiscard]] int readArmInteger(const Json& json, const Field& field) const {
    if (!json.is_number_integer() || !isInt32(json.get<double>())) {
      throw invalidSetting(path_, "It must be a 32-bit integer");
    }
    if (json.get<int>() < field.least) {
      throw invalidSetting(path_, fmt::format("It must be at least {}", field.least));
    }
    return json.get<int>();
  }

  static const std::string& stringOf(const Json& json, std::string_view type = "Edm.String") {
    if (!json.is_string()) throw wrongType(type);
    return json.get_ref<const std::string&>();
  }

  template <class Parsed>
  static Parsed readParsed(const Json& json, std::optional<Parsed> (*parse)(std::string_view),
                           std::string_view type) {
    const std::optional<Parsed> parsed = parse(stringOf(json, type));
    if (!parsed) throw wrongType(type);
    return *parsed;
  }

  static int readInteger(const Json& json, const Field& field) {
    const std::string_view type = "Edm.Int32";
    int number = 0;
    if (json.is_number()) {
      const auto exact = json.get<double>();
      if (!isInt32(exact)) throw wrongType(type);
      number = static_cast<int>(exact);
    } else {
      number = readParsed(json, parseNumber<int>, type);
    }
    checkRange(number, field);
    return number;
  }

  static bool isInt32(double number) {
    return number == std::trunc(number) && number >= std::numeric_limits<int>::min() &&
           number <= std::numeric_limits<int>::max();
  }

  static void checkRange(int number, const Field& field) {
    if (number >= field.least && number <= field.most) return;
    throw invalidProperty(field.name, std::to_string(number),
                          fmt::format("It must be between {} and {}", field.least, field.most));
  }

  static bool readFlag(const Json& json) {
    if (json.is_boolean()) return json.get<bool>();
    const auto word = findListed("true|false", stringOf(json, "Edm.Boolean"));
    if (!word) throw wrongType("Edm.Boolean");
    return *word == "true";
  }

  static Value::Data readDuration(const Json& json, const Field& field) {
    const Duration length = readParsed(json, parseDuration, "Edm.Time");
    const Duration bound = std::clamp(length, Duration(field.least), Duration(field.most));
    if (bound != length) {
      throw invalidProperty(field.name, stringOf(json),
                            fmt::format("It must be at {} {}", length < bound ? "least" : "most",
                                        formatDuration(bound)));
    }
    if (!field.isKeptAsSent) return length;
    // The Python SDKs write a zero duration as `P`, but cannot read that back.
    return stringOf(json) == "P" ? "P0D" : stringOf(json);
  }

  [[nodiscard]] std::string readChoice(const std::string& word, const Field& field) const {
    const auto known = findListed(field.choices, word);
    if (!known ||
        (*known == field.limitedChoice && !field.limitedChoiceVersions.include(version_))) {
      throw invalidProperty(field.name, word);
    }
    return field.isKeptAsSent ? word : std::string(*known);
  }

  static void checkText(const std::string& text, const Field& field) {
    const auto characters =
        std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
    const std::string_view shown = field.isSecret ? "" : std::string_view(text).substr(0, 1100);
    if (text.empty() && (field.least > 0 || field.type == FieldType::id)) {
      throw invalidProperty(field.name, shown, "It cannot be empty");
    }
    if (characters > field.most) {
      throw invalidProperty(field.name, shown,
                            fmt::format("It cannot be longer than {} characters", field.most));
    }
    if (field.type == FieldType::id && !isSpeltWith(text, "-_")) {
      throw invalidProperty(field.name, shown,
                            "It can hold only letters, digits, hyphens and underscores");
    }
  }

  Dialect dialect_ = Dialect::batch;
  Version version_;
  Host* host_;
  std::string_view operation_;
  std::string path_;  ///< Of the Resource Manager field that is being read.
};

const Json* findMember(const Json& object, std::string_view name) {
  if (!object.is_object()) return nullptr;
  for (const auto& [key, member] : object.get_ref<const Json::object_t&>()) {
    if (equalNoCase(key, name)) return &member;
  }
  return nullptr;
}

const Json& listIn(const Json& collection, const Call& call) {
  const Json* list = findMember(collection, "value");
  if (list == nullptr) throw missingProperty("value");
  for (const auto& [name, member] : collection.get_ref<const Json::object_t&>()) {
    if (&member != list && !isAnnotation(name) && call.version != later) {
      throw unknownProperty(name, call.operation);
    }
  }
  if (!list->is_array()) throw unreadable("The property 'value' must be an array");
  return *list;
}

/// Fills in `item.content` with what `read` gives, or with an error that is the item's alone.
void readContent(CollectionItem& item, const auto& read) {
  try {
    item.content = read();
  } catch (const BatchError& error) {
    if (error.kind == &errors::invalidRequestBody) throw;
    item.content = error;
  }
}

CollectionItem readItem(const Call& call, const Body& body, const Json& json) {
  CollectionItem item;
  const Json* id = findMember(json, "id");
  if (id != nullptr && id->is_string()) item.id = id->get<std::string>();
  readContent(item, [&] { return Validator(call).readRoot(json, body); });
  return item;
}

CollectionItem readRepetition(const Body& body, RepeatedItem repeated) {
  CollectionItem item{.id = std::move(repeated.id)};
  readContent(item, [&] {
    Validator::checkTextMember(body, "id", item.id);
    Validator::checkTextMember(body, "commandLine", repeated.commandLine);
    return Repetition{std::move(repeated.commandLine)};
  });
  return item;
}

}  // namespace

BatchError unknownProperty(std::string_view name, std::string_view owner) {
  return unreadable(fmt::format(
      "The property '{}' does not exist on type '{}' in this api-version. Make sure to only use "
      "property names that are defined by the type.",
      name, owner));
}

bool echoesUnknown(std::string_view name, std::string_view owner, Version version) {
  if (isAnnotation(name)) return false;
  if (version != later || !isSpeltWith(name, "-_")) throw unknownProperty(name, owner);
  return !findListed(serviceMembers, name);
}

Version readVersion(std::string_view text, Host& host) {
  const Version version = parseVersion(text);
  if (version == later) {
    host.notice({notices::newerApiVersion, "api-version " + std::string(text),
                 "It is served as the newest known version, and unknown properties are echoed."});
  }
  return version;
}

Value readArmBody(std::string_view text, const Body& body, Version version, Host* host) {
  return Validator(Dialect::arm, version, host).readRoot(parseArmBody(text), body);
}

void complete(Value& object) {
  Validator(Dialect::batch, later, nullptr).complete(object);
}

Value readBody(const Call& call, const Body& body) {
  Json json =
      body.optional && call.request.body.empty() ? Json() : parseBody(call, call.request.body);
  if (body.optional && json.is_null()) json = Json::object();
  return Validator(call).readRoot(json, body);
}

std::vector<CollectionItem> readCollection(const Call& call, const Body& item, std::size_t limit) {
  SkimmedCollection skimmed = skimCollection(call.request.body);
  const Json json = parseBody(call, skimmed.repeated.empty() ? call.request.body : skimmed.rest);
  const Json& list = listIn(json, call);
  if (list.size() + skimmed.repeated.size() > limit) {
    throw invalidSetting("value", fmt::format("It can have at most {} items", limit));
  }

  std::vector<CollectionItem> items;
  items.reserve(list.size() + skimmed.repeated.size());
  auto next = skimmed.repeated.begin();
  for (const Json& entry : list) {
    const auto isValid = [&] { return std::holds_alternative<Value>(items.back().content); };
    items.push_back(readItem(call, item, entry));
    for (bool canRepeat = isValid(); next != skimmed.repeated.end() && next->index == items.size();
         ++next) {
      if (canRepeat) {
        items.push_back(readRepetition(item, std::move(*next)));
        continue;
      }
      Json whole = entry;
      whole["id"] = next->id;
      whole["commandLine"] = next->commandLine;
      items.push_back(readItem(call, item, whole));
      canRepeat = isValid();
    }
  }
  return items;
}

}  // namespace batchite::api::batch
