#include "api/batch/model/validation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json/depth.hpp"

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

BatchError unknownProperty(std::string_view name, std::string_view owner) {
  return unreadable(fmt::format(
      "The property '{}' does not exist on type '{}' in this api-version. Make sure to only use "
      "property names that are defined by the type.",
      name, owner));
}

Json parseBody(const Call& call) {
  const auto type = call.request.header("Content-Type");
  if (type && lower(*type).find("odata=") == std::string::npos) {
    call.host.warnOnce(
        "a body of any Content-Type is read here, but Azure asks for "
        "'application/json; odata=minimalmetadata'");
  }
  const std::string& text = call.request.body;
  if (isTooDeep(text)) {
    throw unreadable(fmt::format("The body is nested more than {} levels deep", maxBodyDepth));
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw unreadable(std::string(message.substr(message.find("] ") + 2, 300)));
  }
}

bool isAnnotation(std::string_view name) {
  return name.find("odata.") != std::string_view::npos;
}

class Validator {
 public:
  explicit Validator(const Call& call) : call_(call) {}

  Value readRoot(const Json& json, const Body& body) const {
    return {*body.model, readMembers(json, *body.model, body)};
  }

  /// Only one member of `json`, which is there and is text.
  static std::string readTextMember(const Json& json, const Body& body, const char* name) {
    const auto field = std::ranges::find(body.model->members, std::string_view(name), &Field::name);
    return readText(stringOf(json.at(name)), *field);
  }

 private:
  Value::Children readMembers(const Json& json, const Field& owner, const Body& body) const {
    if (!json.is_object()) throw unreadable(expected("an object", owner));
    std::vector<const Json*> given(owner.members.size());
    std::vector<Value::Unknown> unknown;
    for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) {
      const auto field = std::ranges::find_if(owner.members, [&, &name = name](const Field& known) {
        return equalNoCase(known.name, name) && known.versions.include(call_.version);
      });
      const bool modelled = field != owner.members.end();
      if (member.is_null() || (modelled && field->isReadOnly)) continue;
      if (modelled && takes(body, *field)) {
        given[field - owner.members.begin()] = &member;
      } else if (isAnnotation(name) ||
                 (body.replaces && (modelled || findListed(serviceMembers, name)))) {
        continue;
      } else if (call_.version == later && !modelled && isSpeltWith(name, "-_")) {
        if (!findListed(serviceMembers, name)) unknown.push_back({name, member.dump()});
      } else {
        throw unknownProperty(name, owner.name.empty() ? call_.operation : owner.name);
      }
    }

    Value::Children members;
    for (std::size_t index = 0; index < given.size(); ++index) {
      const Field& field = owner.members[index];
      if (given[index] != nullptr) {
        members.push_back(read(*given[index], field));
        if (field.isInert && !given[index]->empty()) warnInert(field);
      } else if (isRequired(body, field)) {
        throw missingProperty(field.name);
      } else if (!field.fallback.empty() && takes(body, field) &&
                 (body.only.empty() || body.replaces)) {
        members.push_back(read(defaultOf(field), field));
      }
    }
    if (!unknown.empty()) members.emplace_back(std::move(unknown));
    return members;
  }

  static Json defaultOf(const Field& field) {
    if (!field.isList && field.type != FieldType::object) return field.fallback;
    return field.fallback == "{}" ? Json::object() : Json::parse(field.fallback);
  }

  static bool takes(const Body& body, const Field& field) {
    return body.only.empty() || findListed(body.only, field.name);
  }

  [[nodiscard]] bool isRequired(const Body& body, const Field& field) const {
    return field.versions.include(call_.version) &&
           (body.only.empty() ? field.isRequired
                              : findListed(body.required, field.name).has_value());
  }

  void warnInert(const Field& field) const {
    call_.host.warnOnce(
        fmt::format("{} is validated and echoed, but has no effect here", field.name));
  }

  static std::string expected(std::string_view what, const Field& field) {
    return field.name.empty() ? fmt::format("The body must be {}", what)
                              : fmt::format("The property '{}' must be {}", field.name, what);
  }

  Value read(const Json& json, const Field& field) const {
    if (!field.isList) return {field, readOne(json, field)};
    if (!json.is_array()) throw unreadable(expected("an array", field));
    if (json.size() > field.mostItems) {
      throw invalidSetting(field.name,
                           fmt::format("It can have at most {} items", field.mostItems));
    }
    Value::Children items;
    items.reserve(json.size());
    for (const Json& item : json) items.emplace_back(field, readOne(item, field));
    return {field, std::move(items)};
  }

  Value::Data readOne(const Json& json, const Field& field) const {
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
      default: return readText(stringOf(json), field);
    }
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
      if (exact != std::trunc(exact) || exact < std::numeric_limits<int>::min() ||
          exact > std::numeric_limits<int>::max()) {
        throw wrongType(type);
      }
      number = static_cast<int>(exact);
    } else {
      number = readParsed(json, parseNumber<int>, type);
    }
    if (number < field.least || number > field.most) {
      throw invalidProperty(field.name, std::to_string(number),
                            fmt::format("It must be between {} and {}", field.least, field.most));
    }
    return number;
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
    return field.isKeptAsSent ? Value::Data(stringOf(json)) : length;
  }

  [[nodiscard]] std::string readChoice(const std::string& word, const Field& field) const {
    const auto known = findListed(field.choices, word);
    if (!known ||
        (*known == field.limitedChoice && !field.limitedChoiceVersions.include(call_.version))) {
      throw invalidProperty(field.name, word);
    }
    return std::string(*known);
  }

  static std::string readText(const std::string& text, const Field& field) {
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
    return text;
  }

  const Call& call_;
};

const Json* findMember(const Json& object, std::string_view name) {
  if (!object.is_object()) return nullptr;
  for (const auto& [key, member] : object.get_ref<const Json::object_t&>()) {
    if (equalNoCase(key, name)) return &member;
  }
  return nullptr;
}

/// As most tasks of a collection do. Reading each in full would be half the cost of adding them.
bool differsOnlyInIdAndCommand(const Json& task, const Json& validTask) {
  if (!task.is_object()) return false;
  int own = 0;
  const auto alike = [&own](const auto& member, const auto& other) {
    if (member.first != other.first) return false;
    if (member.first != "id" && member.first != "commandLine") return member.second == other.second;
    ++own;
    return member.second.is_string() && other.second.is_string();
  };
  return std::ranges::equal(task.get_ref<const Json::object_t&>(),
                            validTask.get_ref<const Json::object_t&>(), alike) &&
         own == 2;
}

}  // namespace

Value readBody(const Call& call, const Body& body) {
  Json json = body.optional && call.request.body.empty() ? Json() : parseBody(call);
  if (body.optional && json.is_null()) json = Json::object();
  return Validator(call).readRoot(json, body);
}

std::vector<CollectionItem> readCollection(const Call& call, const Body& item, std::size_t limit) {
  const Json json = parseBody(call);
  const Json* list = findMember(json, "value");
  if (list == nullptr) throw missingProperty("value");
  for (const auto& [name, member] : json.get_ref<const Json::object_t&>()) {
    if (&member != list && !isAnnotation(name) && call.version != later) {
      throw unknownProperty(name, call.operation);
    }
  }
  if (!list->is_array()) throw unreadable("The property 'value' must be an array");
  if (list->size() > limit) {
    throw invalidSetting("value", fmt::format("It can have at most {} items", limit));
  }

  std::vector<CollectionItem> items;
  items.reserve(list->size());
  const Json* lastValue = nullptr;
  for (const Json& entry : *list) {
    const Json* id = findMember(entry, "id");
    CollectionItem& read = items.emplace_back();
    if (id != nullptr && id->is_string()) read.id = id->get<std::string>();
    try {
      if (lastValue != nullptr && differsOnlyInIdAndCommand(entry, *lastValue)) {
        read.id = Validator::readTextMember(entry, item, "id");
        read.content = Repetition{Validator::readTextMember(entry, item, "commandLine")};
      } else {
        read.content = Validator(call).readRoot(entry, item);
        lastValue = &entry;
      }
    } catch (const BatchError& error) {
      if (error.kind == &errors::invalidRequestBody) throw;
      read.content = error;
    }
  }
  return items;
}

}  // namespace batchite::api::batch
