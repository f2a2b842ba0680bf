#pragma once

#include <string_view>

#include "hpc/process.hpp"
#include "hpc/syntax/arguments.hpp"

namespace batchite::hpc {

/// Prints the command's help or version, if that is what was asked for.
bool answerHelp(const Voice& voice, const Arguments& arguments);

/// For the commands that submit nothing. Those of `inertOptions` are taken with a warning.
Arguments parseQueryArguments(const Voice& voice, const Words& words, std::string_view options,
                              std::string_view inertOptions);

}  // namespace batchite::hpc
