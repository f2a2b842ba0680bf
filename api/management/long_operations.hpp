#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "api/management/call.hpp"

namespace batchite::api::management {

/// What an operation waits for. It is data, so that it can be stored, and it is looked up by name
/// at each poll, since anything may have been deleted meanwhile.
struct Awaited {
  // An account and a certificate are those in the path of the call that began it.
  enum class Kind : std::uint8_t { nothing, account, certificateDeletion, poolDeletion };

  Kind kind = Kind::nothing;
  // For a pool:
  std::string account;
  std::string pool;
  std::uint64_t serial = 0;
};

/// A request that was answered with 202, and that clients poll.
struct LongOperation {
  /// The path in `Location`. It answers 202 until there is a result, and then with the result.
  std::string resultPath;
  /// The path in `Azure-AsyncOperation`, if the provider sends one. It answers with a `status`.
  std::string statusPath;
  Awaited awaited;
};

class LongOperations {
 public:
  /// Remembers the operation, and returns its 202.
  Response begin(const Call& call, LongOperation operation);
  /// Empty unless the call polls an operation.
  std::optional<Response> poll(Call& call);

  static constexpr std::size_t remembered = 10'000;

  struct Entry {
    LongOperation operation;
    Time started;
    std::vector<std::string> parameters;
    std::uint64_t number = 0;  ///< From 1, in the order they began.
  };
  std::deque<Entry> entries;  ///< The latest first.
};

// These give the result of what an operation awaits, or nothing while the work goes on. They may
// throw a refusal.
Response getAccount(const Call& call);
std::optional<Response> certificateDeletionResult(const Call& call);

}  // namespace batchite::api::management
