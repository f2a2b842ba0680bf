#pragma once

#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "api/auth/shared_key.hpp"
#include "base/io/http_client.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "hpc/process.hpp"

namespace batchite::hpc {

using Json = nlohmann::json;

inline constexpr std::string_view apiVersion = "2024-07-01.20.0";
inline constexpr const char* endpointVariable = "AZURE_BATCH_ENDPOINT";
inline constexpr const char* keyVariable = "AZURE_BATCH_ACCESS_KEY";

struct Account {
  std::string endpoint;
  std::string name;
  std::string key;
  std::string token;  ///< In place of a key.
  std::string trustFile;

  /// The account that the environment has a key for, or else the one whose job this process runs
  /// in.
  static Account ofCaller();
  /// The one that runs the task with these variables.
  static Account ofTask(const Variables& variables);
};

struct BatchRequest {
  std::string method;
  std::string path;  ///< It may have a query, but not the api-version.
  std::string body;
  NameValues headers;

  [[nodiscard]] std::string target() const;
};

struct BatchAnswer {
  int status = 0;
  std::string body;
  std::string error;  ///< Batch's code; empty for a success.
  std::chrono::seconds retryAfter{};

  [[nodiscard]] bool ok() const { return error.empty(); }
  [[nodiscard]] Json json() const;
};

/// Sends signed requests over one connection. It retries a few times where that is safe.
class BatchClient {
 public:
  BatchClient() : BatchClient(Account::ofCaller()) {}
  explicit BatchClient(Account account);

  /// Throws `Refusal` for any error whose code is not `expected`.
  BatchAnswer send(const BatchRequest& request,
                   std::initializer_list<std::string_view> expected = {});
  /// The items of all the pages.
  Json list(const std::string& path, std::initializer_list<std::string_view> expected = {});

  /// The service's time at its last answer, which need not be this machine's.
  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const Account& account() const { return account_; }

 private:
  /// None if the connection was lost.
  std::optional<BatchAnswer> sendOnce(const BatchRequest& request);

  Account account_;
  std::optional<api::SharedKey> key_;
  HttpClient http_;
  Time now_;
};

}  // namespace batchite::hpc
