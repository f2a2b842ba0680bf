#pragma once

#include <string>
#include <string_view>

#include "hpc/syntax/arguments.hpp"

namespace batchite::hpc {

/// How one scheduler's submitting command is given its options.
struct Dialect {
  std::string_view marker;  ///< What starts a directive.
  std::string options;      ///< As `parseArguments` takes them.
  OptionStyle style;
  /// Gives Slurm's options for the same job. The result includes this scheduler's defaults, which
  /// have no `origin`.
  Options (*translate)(const Options& options, Words& warnings);
};

Dialect pbsDialect();
Dialect lsfDialect();

/// What stands before a job's name in a dependency from LSF, where Slurm has only ids.
inline constexpr char jobNameMark = '@';

}  // namespace batchite::hpc
