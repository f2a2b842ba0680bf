#pragma once

#include <string>
#include <variant>
#include <vector>

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::batch {

/// Parses the request's body, checks it against its model and fills in the defaults.
Value readBody(const Call& call, const Body& body);

/// A task that is the last `Value` before it again, but for its id and its command line.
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
