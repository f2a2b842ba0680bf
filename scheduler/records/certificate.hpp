#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "scheduler/records/common.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

enum class CertificateState : std::uint8_t { active, deleting, deleteFailed };

template <>
struct Spelling<CertificateState> {
  static constexpr std::array names{"active", "deleting", "deletefailed"};
};

struct Certificate {
  std::string thumbprint;
  std::string publicData;
  Lifecycle<CertificateState> life;
  std::optional<Problem> deleteError;
  Timer deletion{Alarm::certificateRemoval, this};
};

}  // namespace batchite::scheduler
