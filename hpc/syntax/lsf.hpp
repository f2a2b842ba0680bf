#pragma once

#include <string_view>

#include "hpc/syntax/arguments.hpp"

namespace batchite::hpc {

inline constexpr std::string_view lsfOptions =
    "a= app= b= B c= C= cwd= D= e= E= env= eo= Ep= f= F= g= G= gpu= H i= I Ip Is J= Jd= k= K L= "
    "Lp= m= M= n= N Ne nnodes= o= oo= P= q= Q= r R= rn s= S= sla= sp= t= T= u= U= v= w= W= We= x "
    "dry-run h,help V,version";

/// What stands before a job's name in a translated dependency, where Slurm has only ids.
inline constexpr char jobNameMark = '@';

/// Slurm's options for the same job. Those without an origin include LSF's defaults.
Options translateLsf(const Options& options, Words& warnings);

}  // namespace batchite::hpc
