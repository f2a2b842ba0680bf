#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "api/management/call.hpp"

namespace batchite::api::management::resources {

using Json = nlohmann::json;

/// What a resource's id begins with.
enum class Place : std::uint8_t {
  group,     ///< It has a location and tags.
  parent,    ///< It is a child of another resource, as a subnet is of a network.
  anyScope,  ///< A subscription, a group or any resource.
};

/// A resource on its way into the records.
struct Draft {
  std::string scope;  ///< The id of its parent or group.
  std::string name;
  std::string id;
  const Json* before = nullptr;  ///< Null if it is new.
  Json body;                     ///< Its `properties` are an object.
};

/// A type of resource. All are put, patched, read, listed and deleted in the same way, and the
/// functions here, any of which may be null, add what is a type's own.
struct Kind {
  std::string_view type;
  Place place = Place::group;
  std::size_t longestName = 80;
  std::string_view punctuation = "-_.";  ///< What a name may hold besides letters and digits.
  std::string_view defaults = "{}";      ///< JSON that each body is merged onto.
  int createdStatus = 201;
  bool isInline = false;   ///< Its parent's `properties` show the collection, and can replace it.
  bool isImplied = false;  ///< Its parent always has one, named `default`.
  bool answersDeletion = false;  ///< A DELETE returns the deleted resource.
  std::string_view notice;       ///< The notice about what in it has no effect here.

  /// Validates a new resource, and adds the members that Azure sets. This and `release` may set an
  /// errand for storage.
  void (*settle)(const Call&, Draft&) = nullptr;
  /// Before it is deleted by name. May refuse.
  void (*release)(const Call&, const std::string& id, const Json& body) = nullptr;
  /// Adds to an answer what depends on the request or on the emulator's options.
  void (*show)(const Call&, Json& body) = nullptr;
  /// Whether the list at `scope` includes this resource. If null, a list includes the resources
  /// within its scope.
  bool (*isListed)(const Call&, const std::string& scope, const Json& body) = nullptr;
};

// Each is defined beside its functions, and listed in address.cpp.
std::span<const Kind> diagnosticKinds();
std::span<const Kind> identityKinds();
std::span<const Kind> networkKinds();
std::span<const Kind> storageKinds();

// A body is the client's, so any member may have any type. `path` is a JSON pointer.

/// Null if it is not there.
inline const Json& memberAt(const Json& body, const char* path) {
  static const Json absent;
  const Json::json_pointer pointer(path);
  return body.contains(pointer) ? body.at(pointer) : absent;
}

/// Empty unless it is text.
inline std::string textAt(const Json& body, const char* path) {
  const Json& member = memberAt(body, path);
  return member.is_string() ? member.get<std::string>() : "";
}

/// The last part of an id.
inline std::string nameIn(std::string_view id) {
  return std::string(id.substr(id.rfind('/') + 1));
}

/// Whether `id` is `scope`, or lies within it.
inline bool liesAt(std::string_view id, std::string_view scope) {
  return startsWithNoCase(id, scope) && (id.size() == scope.size() || id[scope.size()] == '/');
}

}  // namespace batchite::api::management::resources
