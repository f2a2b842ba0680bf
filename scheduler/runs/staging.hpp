#pragma once

#include <optional>
#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Batch's rules for the files and packages that the outside world moves.

/// Nothing unless the application has that version, or a default one, active.
std::optional<Package> findPackage(const Account& account, const PackageReference& reference);
/// Those of `references` that exist.
std::vector<Package> findPackages(const Account& account,
                                  const std::vector<PackageReference>& references);
/// The failure to report if one of `references` does not exist.
std::optional<Problem> missingPackage(const Account& account,
                                      const std::vector<PackageReference>& references);

Problem transferProblem(const TransferFailure& failure);

}  // namespace batchite::scheduler
