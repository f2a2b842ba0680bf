#pragma once

#include <string>
#include <string_view>

#include "api/batch/model/value.hpp"

namespace batchite::api::batch {

/// Encodes how `value` differs from `original`, which must have the same model. An equal member
/// takes a byte or two, and a text is stored without the prefix and suffix that it shares. The
/// result is never empty. Do not save it to disk: it refers to fields by their position in the
/// model.
std::string packDifferences(const Value& value, const Value& original);
Value unpackDifferences(std::string_view packed, const Value& original);

}  // namespace batchite::api::batch
