#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "api/management/call.hpp"

namespace batchite::api::management {

/// A request that was answered with 202, and that clients poll.
struct LongOperation {
  /// The path in `Location`. It answers 202 until there is a result, and then with the result.
  std::string resultPath;
  /// The path in `Azure-AsyncOperation`, if the provider sends one. It answers with a `status`.
  std::string statusPath;
  /// Asked at each poll: empty while the work goes on. It may throw a refusal. Its call has the
  /// parameters of the one that began it. It must look up by name whatever it reads, since anything
  /// may have been deleted meanwhile.
  std::function<std::optional<Response>(const Call&)> result;
};

class LongOperations {
 public:
  /// Remembers the operation, and returns its 202.
  Response begin(const Call& call, LongOperation operation);
  /// Empty unless the call polls an operation.
  std::optional<Response> poll(Call& call);

 private:
  struct Entry {
    LongOperation operation;
    Time started;
    std::vector<std::string> parameters;
  };
  std::deque<Entry> entries_;  ///< The latest first.
};

}  // namespace batchite::api::management
