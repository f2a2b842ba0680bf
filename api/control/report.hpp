#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "scheduler/account.hpp"

// The record of a run, simulated or live. docs/testing/simulation.md describes its members.

namespace batchite::api {

inline constexpr std::string_view recordFormat = "batchite-record-1";

/// What has happened on a pool id so far: one of a record's `results`, still without its cost.
/// Its timeline counts from `start`. `savedSlotHours` is requeued work that checkpoints kept.
nlohmann::json poolResult(const scheduler::Account& account, const std::string& poolId, Time start,
                          double savedSlotHours = 0);

/// The record of a live account, with a result for each pool id that it has had.
nlohmann::json liveRecord(const scheduler::Account& account);

}  // namespace batchite::api
