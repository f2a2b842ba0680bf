#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "api/batch/model/version.hpp"
#include "api/http/secrets.hpp"
#include "base/time.hpp"

namespace batchite::api::batch {

enum class FieldType : std::uint8_t {
  text,
  id,
  choice,
  integer,
  flag,
  time,
  duration,
  object,
  anyObject,
  textMap,
};

/// The data plane and Resource Manager spell a few names and choices differently.
enum class Dialect : std::uint8_t { batch, arm };

/// What an object does with a member that its model lacks.
enum class UnknownMembers : std::uint8_t {
  refused,  ///< Unless the api-version is newer than those known.
  ignored,
  kept,
};

/// One property of a request body: all that validating, defaulting and echoing it needs.
struct Field {
  std::string_view name;
  FieldType type = FieldType::text;
  bool isList = false;
  bool isRequired = false;
  bool isSecret = false;
  bool isReadOnly = false;
  bool isInert = false;
  bool isRetired = false;
  bool isKeptAsSent = false;
  bool mayBeEmpty = false;
  bool isArm = false;  ///< See `fields::arm`.
  UnknownMembers unknownMembers = UnknownMembers::refused;
  Versions versions;

  std::span<const Field> members;
  std::string_view choices;     ///< Joined by `|`, spelt as Azure answers.
  std::string_view armName;     ///< If it differs.
  std::string_view armChoices;  ///< If their case differs.
  std::string_view limitedChoice;
  Versions limitedChoiceVersions;
  std::string_view fallback;  ///< A scalar's text, or the JSON of an object or list.
  /// Of an integer, a duration's ticks or a text's length.
  std::int64_t least = std::numeric_limits<std::int32_t>::min();
  std::int64_t most = std::numeric_limits<std::int32_t>::max();
  std::size_t mostItems = std::numeric_limits<std::size_t>::max();

  // Clang cannot evaluate a template that is defined after its callers.
  template <class Member>
  constexpr Field with(Member Field::* member, Member value) const {
    Field changed = *this;
    changed.*member = value;
    return changed;
  }

  constexpr Field required() const { return with(&Field::isRequired, true); }
  /// Accepted and kept, but never shown. Names that `isSecretMember` knows need no such mark.
  constexpr Field secret() const { return with(&Field::isSecret, true); }
  /// Set by the service. A client that sends back what it read is not refused.
  constexpr Field readOnly() const { return with(&Field::isReadOnly, true); }
  /// Validated and echoed, with no local effect. Its use is a notice.
  constexpr Field inert() const { return with(&Field::isInert, true); }
  /// Retired by Azure, which is not known to refuse it. Its use is a notice.
  constexpr Field retired() const { return with(&Field::isRetired, true); }
  /// A duration or a choice that Azure hands on as text, and so does not normalise.
  constexpr Field asSent() const { return with(&Field::isKeptAsSent, true); }
  /// An object that may be `{}`, which then requires nothing and gets no defaults.
  constexpr Field orEmpty() const { return with(&Field::mayBeEmpty, true); }
  constexpr Field open() const { return with(&Field::unknownMembers, UnknownMembers::kept); }
  constexpr Field closed() const { return with(&Field::unknownMembers, UnknownMembers::refused); }
  constexpr Field inArm(std::string_view spelling) const { return with(&Field::armName, spelling); }
  constexpr Field in(Versions range) const { return with(&Field::versions, range); }
  constexpr Field byDefault(std::string_view text) const { return with(&Field::fallback, text); }
  constexpr Field atLeast(std::int64_t bound) const { return with(&Field::least, bound); }
  constexpr Field atMost(std::int64_t bound) const { return with(&Field::most, bound); }
  constexpr Field atLeast(Duration bound) const { return atLeast(bound.count()); }
  constexpr Field atMost(Duration bound) const { return atMost(bound.count()); }
  constexpr Field between(std::int64_t low, std::int64_t high) const {
    return atLeast(low).atMost(high);
  }
  constexpr Field list(std::size_t items = std::numeric_limits<std::size_t>::max()) const {
    return with(&Field::isList, true).with(&Field::mostItems, items);
  }
  /// One of its choices exists only in some versions.
  constexpr Field onlyIn(Versions range, std::string_view choice) const {
    return with(&Field::limitedChoice, choice).with(&Field::limitedChoiceVersions, range);
  }

  constexpr std::string_view nameIn(Dialect dialect) const {
    return dialect == Dialect::arm && !armName.empty() ? armName : name;
  }
};

namespace fields {

constexpr Field text(std::string_view name) {
  return {.name = name, .isSecret = isSecretMember(name)};
}
constexpr Field id(std::string_view name) {
  return {.name = name, .type = FieldType::id, .most = 64};
}
constexpr Field integer(std::string_view name) {
  return {.name = name, .type = FieldType::integer};
}
constexpr Field flag(std::string_view name) {
  return {.name = name, .type = FieldType::flag};
}
constexpr Field instant(std::string_view name) {
  return {.name = name, .type = FieldType::time};
}
constexpr Field duration(std::string_view name) {
  return {.name = name, .type = FieldType::duration, .least = 0, .most = forever.count()};
}
constexpr Field choice(std::string_view name, std::string_view choices,
                       std::string_view armChoices = {}) {
  return {.name = name, .type = FieldType::choice, .choices = choices, .armChoices = armChoices};
}
constexpr Field object(std::string_view name, std::span<const Field> members) {
  return {.name = name, .type = FieldType::object, .members = members};
}
constexpr Field anyObject(std::string_view name) {
  return {.name = name, .type = FieldType::anyObject, .isSecret = isSecretMember(name)};
}
constexpr Field textMap(std::string_view name) {
  return {.name = name, .type = FieldType::textMap};
}

/// Fields that are read in Resource Manager's way. No type is converted, a refusal names the whole
/// path, and an empty text does not meet a requirement.
namespace arm {

constexpr Field from(const Field& field) {
  return field.with(&Field::isArm, true);
}
constexpr Field text(std::string_view name) {
  return from(fields::text(name));
}
constexpr Field integer(std::string_view name) {
  return from(fields::integer(name));
}
constexpr Field flag(std::string_view name) {
  return from(fields::flag(name));
}
constexpr Field choice(std::string_view name, std::string_view choices) {
  return from(fields::choice(name, choices));
}
constexpr Field object(std::string_view name, std::span<const Field> members) {
  return from(fields::object(name, members)).with(&Field::unknownMembers, UnknownMembers::ignored);
}
/// JSON of any type.
constexpr Field anything(std::string_view name) {
  return from(anyObject(name));
}

template <const auto& Members>
inline constexpr Field modelOf = object("", Members);

// What many resources have.
inline constexpr Field tags = from(textMap("tags"));
inline constexpr Field assignedIdentities = object("userAssignedIdentities", {}).open();

}  // namespace arm

template <std::size_t... Sizes>
constexpr auto join(const std::array<Field, Sizes>&... parts) {
  std::array<Field, (Sizes + ...)> all{};
  std::size_t next = 0;
  const auto append = [&](std::span<const Field> part) {
    for (const Field& field : part) all.at(next++) = field;
  };
  (append(parts), ...);
  return all;
}

}  // namespace fields

/// A request's body: a model, or the part of it that one operation may change.
struct Body {
  const Field* model = nullptr;
  /// If not empty, the members that it takes, joined by `|`. Then only `required` are required.
  std::string_view only;
  std::string_view required;
  /// As PUT does: defaults fill what is left out, and the model's other members are ignored.
  bool replaces = false;
  bool optional = false;  ///< The request may have no body.
};

}  // namespace batchite::api::batch
