#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "api/auth/tokens.hpp"
#include "api/http/message.hpp"
#include "base/io/http_client.hpp"
#include "emulator/blobs/named_storage.hpp"

namespace batchite::emulator {

/// Turns requests for a served name into requests for the account that holds its blobs. A
/// credential that is valid for that name is replaced by one that is valid for that account. One
/// that the emulator cannot check is passed on unchanged. Each method may throw `StorageRefusal`.
class StorageTranslator {
 public:
  /// The options and the issuer must outlive it.
  StorageTranslator(const StorageOptions& options, std::string_view name,
                    const api::identity::TokenIssuer& issuer);

  [[nodiscard]] const NamedStorage& storage() const { return storage_; }
  /// Nothing unless the request has a token from the issuer.
  [[nodiscard]] std::optional<api::identity::Claims> callerOf(const api::Request& request) const;
  /// The call has no body yet. Its `Content-Length` is `newLength`, if there is one.
  [[nodiscard]] HttpCall translate(const api::Request& request,
                                   std::optional<std::size_t> newLength = {}) const;
  /// The body of a Blob Batch, with each of its requests translated.
  [[nodiscard]] std::string translateBatch(std::string_view body) const;

 private:
  [[nodiscard]] bool hasSharedKey(const api::Request& request, const Target& target) const;

  const StorageOptions& options_;
  NamedStorage storage_;
  const api::identity::TokenIssuer& issuer_;
};

}  // namespace batchite::emulator
