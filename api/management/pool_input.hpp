#pragma once

#include <string_view>

#include "api/management/batch_accounts.hpp"
#include "scheduler/records/pool.hpp"

namespace batchite::api::management {

// ARM refers to these by an id: the account's, one of these, and the data plane's name.
inline constexpr std::string_view applicationsPath = "/applications/";
inline constexpr std::string_view certificatesPath = "/certificates/sha1-";

/// A pool as a request wants it to be.
struct WantedPool {
  scheduler::PoolSpec spec;
  PoolExtras extras;
};

/// The data plane's api-version whose pools have the members that ARM's have in the call's.
batch::Version dataPlaneVersionOf(const Call& call);

/// Reads the request as the whole pool or, if it is a PATCH, on top of `existing`. Changes nothing.
WantedPool readWantedPool(const Call& call, const scheduler::Pool* existing);

}  // namespace batchite::api::management
