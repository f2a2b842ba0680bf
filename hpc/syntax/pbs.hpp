#pragma once

#include <string_view>

#include "hpc/syntax/arguments.hpp"

namespace batchite::hpc {

/// Those of OpenPBS's `qsub`, with Torque's `-d`, `-t` and `-w`.
inline constexpr std::string_view pbsOptions =
    "a= A= c= C= d= e= f h I j= J= k= l= m= M= N= o= p= P= q= r= R= S= t= u= v= V w= W= X z "
    "dry-run help version";

/// Slurm's options for the same job. Those without an origin include PBS's defaults.
Options translatePbs(const Options& options, Words& warnings);

}  // namespace batchite::hpc
