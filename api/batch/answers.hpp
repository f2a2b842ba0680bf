#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/batch/call.hpp"
#include "api/batch/selection.hpp"

namespace batchite::api::batch {

// The few shapes that Batch's answers come in. `modified` adds `ETag` and `Last-Modified`.

Response emptyAnswer(int status, std::optional<Time> modified = std::nullopt);
/// The answer to a write that changed a record.
Response changedAnswer(const Call& call, int status, std::optional<Time> modified = std::nullopt);
/// The answer to a write that created a record at `path`.
Response createdAnswer(const Call& call, const std::string& path,
                       std::optional<Time> modified = std::nullopt);

/// Opens a body with its `odata.metadata`.
JsonWriter beginAnswer(const std::string& base, std::string_view entitySet,
                       std::string_view part = "");
/// Closes a body that `beginAnswer` opened.
Response finishAnswer(JsonWriter& json, std::optional<Time> modified = std::nullopt);

/// One record, as `$select` trims it.
template <class Record>
Response recordAnswer(const Call& call, std::string_view entitySet, const Record& record,
                      void (*writeMembers)(JsonWriter&, const Call&, const Record&)) {
  const std::vector<std::string> selection = readSelection(call, entitySet);
  JsonWriter json = beginAnswer(call.base(), entitySet, "/@Element");
  json.select(selection);
  writeMembers(json, call, record);
  if constexpr (requires { record.modified; }) return finishAnswer(json, record.modified);
  return finishAnswer(json);
}

}  // namespace batchite::api::batch
