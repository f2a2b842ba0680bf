#pragma once

#include <string>
#include <string_view>

#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

/// How `value` differs from `original`, which has the same model. That is a byte or two for each
/// member that they share, and of a text only what lies between the same start and the same end.
/// The bytes are never empty, and are only for memory: their form follows the models.
std::string packDifferences(const Value& value, const Value& original);
Value unpackDifferences(std::string_view packed, const Value& original);

}  // namespace batchite::api::batch
