#pragma once

#include <string_view>

#include "api/ports/notice_policy.hpp"
#include "emulator/config/options.hpp"

namespace batchite::emulator {

/// Reads the options of a test that leases a running emulator. It may set `strict` and
/// `allowNotice`, and repeat what the emulator was started with. Any other option would need a
/// restart, and throws `std::invalid_argument`.
api::NoticePolicy readLeaseOptions(std::string_view json, const Options& running);

}  // namespace batchite::emulator
