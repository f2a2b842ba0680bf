#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::batch {

/// Reads the value of `api-version`, with a notice if it is newer than those known.
Version readVersion(std::string_view text, Host& host);

/// Parses the request's body, checks it against its model and fills in the defaults.
Value readBody(const Call& call, const Body& body);

/// The same for a body sent to Resource Manager, which may be empty. `version` applies to the data
/// plane's fields in it, and `host` gets a notice for those that have no effect. Throws
/// `std::invalid_argument`, with the reason, if the text is not a JSON object.
Value readArmBody(std::string_view text, const Body& body, Version version = later,
                  Host* host = nullptr);

/// For an object that was built in code: checks it as if it had been sent, and fills in defaults.
void complete(Value& object);

/// Whether a member that the model of `owner` lacks is echoed, and not just passed over. Refuses it
/// unless the api-version is newer than those known.
bool echoesUnknown(std::string_view name, std::string_view owner, Version version);
BatchError unknownProperty(std::string_view name, std::string_view owner);

/// A task that equals the last `Value` before it, except for its id and its command line.
struct Repetition {
  std::string commandLine;
};

struct CollectionItem {
  std::string id;
  std::variant<Value, BatchError, Repetition> content;
};

/// Reads `{"value": [...]}`. An item with a wrong value fails alone; one that Azure could not even
/// parse fails the whole request.
std::vector<CollectionItem> readCollection(const Call& call, const Body& item, std::size_t limit);

}  // namespace batchite::api::batch
