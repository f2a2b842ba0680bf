#pragma once

#include <string_view>

#include "hpc/batch/client.hpp"
#include "hpc/process.hpp"
#include "hpc/syntax/words.hpp"

// Users' text is kept in metadata and variables. Those must be UTF-8, and Batch expands a `$` in a
// variable, so what is not plain ASCII is percent-encoded, and `$` with it.

namespace batchite::hpc {

Json toMetadata(const NameValues& pairs);
NameValues metadataOf(const Json& record);

/// The start of the name of each variable that holds a list.
inline constexpr std::string_view storedListPrefix = "BATCHITE_JOB_";

/// Adds as many variables as the list needs, since Linux limits the size of each.
void storeList(Variables& variables, std::string_view name, const Words& list);
Words storedList(const Variables& variables, std::string_view name);

}  // namespace batchite::hpc
