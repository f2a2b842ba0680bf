#pragma once

#include <string>

#include "api/management/json.hpp"

// Batch AI runs its command lines in bash, with variables of its own. Batch does neither.

namespace batchite::api::management::batchai {

/// A Batch command line for the text at `path`. It sets the variables of the directories that the
/// body lists.
std::string commandLineAt(const Json& body, const std::string& path);
/// Batch's `environmentSettings`, from the variables and secrets of the object at `path`.
Json environmentAt(const Json& body, const std::string& path);

}  // namespace batchite::api::management::batchai
