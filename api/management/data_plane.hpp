#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/management/call.hpp"

namespace batchite::api::batch {
struct Call;
struct Operation;
}  // namespace batchite::api::batch

namespace batchite::api::management {

/// An account's data plane, called in-process: the same validation and rules as over the wire,
/// with no credential, faults or request log. Files are out of its reach.
struct DataPlane {
  const Call& call;
  BatchAccount& account;
  std::string_view apiVersion = "2024-07-01.20.0";

  /// `target` is an escaped path, with or without a query. Returns the answer's body, or null if
  /// it has none. A refusal is thrown as the `BatchError` that it is.
  Json send(std::string_view method, const std::string& target, const Json& body) const;
  Json send(std::string_view method, const std::string& target) const;
  /// Hands `use` the call that `send` would carry out, routed, to apply the data plane's readers
  /// to.
  void withCall(std::string_view method, const std::string& target, const Json& body,
                const std::function<void(const batch::Call&, const batch::Operation&)>& use) const;
};

}  // namespace batchite::api::management
