#include "hpc/batch/client.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/http/message.hpp"
#include "api/partitions/cluster_commands.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

constexpr int maxAttempts = 6;
constexpr auto firstRetryPause = std::chrono::milliseconds(100);
constexpr auto longestRetryAfter = std::chrono::seconds(30);

Account accountAt(const std::string& endpoint, const Variables& variables) {
  Account account{.endpoint = endpoint.substr(0, endpoint.find_last_not_of('/') + 1)};
  // libcurl does not read these variables itself.
  for (const char* name : {"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    const auto file = variables.find(name);
    if (file != variables.end() && !file->second.empty()) account.trustFile = file->second;
  }
  return account;
}

/// Trusts the emulator's root alone, because reading a whole bundle would take most of a command's
/// time.
void trustOnlyEmulator(Account& account, const Variables& variables) {
  const auto file = variables.find("BATCHITE_CA_FILE");
  if (file != variables.end()) account.trustFile = file->second;
}

HttpOptions httpOptionsFor(const Account& account) {
  return {.longestCall = std::chrono::minutes(1),
          .trustFile = account.trustFile,
          .useProxy = account.token.empty() && !account.endpoint.starts_with("http://127.")};
}

api::Request unsignedRequest(const BatchRequest& given) {
  api::Request request{given.method, given.target(), given.headers};
  if (!given.body.empty()) {
    request.headers.push_back({"Content-Type", "application/json; odata=minimalmetadata"});
  }
  if (given.method != "GET") {
    request.headers.push_back({"Content-Length", std::to_string(given.body.size())});
  }
  return request;
}

std::string errorCodeOf(const BatchAnswer& answer) {
  if (answer.status / 100 == 2) return "";
  const Json body = answer.json();
  const std::string usual = fmt::format("HTTP {}", answer.status);
  return body.is_object() ? body.value("code", usual) : usual;
}

std::string describeError(const BatchRequest& request, const BatchAnswer& answer) {
  std::string text = fmt::format("Batch refused {} {}: {}", request.method,
                                 request.path.substr(0, request.path.find('?')), answer.error);
  const Json body = answer.json();
  if (!body.is_object()) return text;
  const std::string message = body.value(Json::json_pointer("/message/value"), "");
  text += ": " + message.substr(0, message.find('\n'));
  for (const Json& detail : body.value("values", Json::array())) {
    const std::string value = detail.value("value", "");
    text += fmt::format(" {}: {}", detail.value("key", ""), value.substr(0, value.find('\n')));
  }
  return text;
}

}  // namespace

Account Account::ofCaller() {
  const auto endpoint = variable(endpointVariable);
  const auto name = variable("AZURE_BATCH_ACCOUNT");
  const auto key = variable(keyVariable);
  if (endpoint && name && key) {
    Account account = accountAt(*endpoint, environment());
    account.name = *name;
    account.key = *key;
    if (variable("AZURE_AUTHORITY_HOST") == endpoint) trustOnlyEmulator(account, environment());
    return account;
  }
  if (const auto task = environmentOfAncestor(api::runTaskCommand)) return ofTask(*task);
  throw Refusal(endpoint ? "AZURE_BATCH_ACCOUNT and AZURE_BATCH_ACCESS_KEY must be set"
                         : "AZURE_BATCH_ENDPOINT is not set. Run `batchite serve` and then "
                           "`eval \"$(batchite env)\"`, or use `batchite exec`.");
}

Account Account::ofTask(const Variables& variables) {
  const auto token = variables.find("AZ_BATCH_AUTHENTICATION_TOKEN");
  if (token == variables.end())
    throw Refusal("This command is run by the tasks that sbatch and srun add");
  Account account = accountAt(variables.at("AZ_BATCH_ACCOUNT_URL"), variables);
  account.name = variables.at("AZ_BATCH_ACCOUNT_NAME");
  account.token = token->second;
  trustOnlyEmulator(account, variables);
  return account;
}

std::string BatchRequest::target() const {
  if (path.find("api-version=") != std::string::npos) return path;
  return fmt::format("{}{}api-version={}", path, path.find('?') == std::string::npos ? '?' : '&',
                     apiVersion);
}

Json BatchAnswer::json() const {
  return Json::parse(body, nullptr, /*allow_exceptions=*/false);
}

BatchClient::BatchClient(Account account)
    : account_(std::move(account)), http_(httpOptionsFor(account_)) {
  if (account_.token.empty()) key_.emplace(account_.name, account_.key);
}

std::optional<BatchAnswer> BatchClient::sendOnce(const BatchRequest& request) try {
  api::Request whole = unsignedRequest(request);
  if (key_) {
    key_->sign(whole, std::chrono::floor<Duration>(std::chrono::system_clock::now()));
  } else {
    whole.headers.push_back({"Authorization", "Bearer " + account_.token});
  }
  BatchAnswer answer;
  HttpCall call{request.method, account_.endpoint + request.target(), whole.headers};
  call.setBody(request.body);
  call.collectInto(answer.body);
  const HttpAnswer head = http_.send(call);
  const auto header = [&](const char* name) {
    return api::findNoCase(head.headers, name).value_or("");
  };
  now_ = parseHttpDate(header("Date")).value_or(now_);
  answer.status = head.status;
  answer.error = errorCodeOf(answer);
  answer.retryAfter = std::chrono::seconds(parseNumber<int>(header("Retry-After")).value_or(0));
  return answer;
} catch (const HttpError& error) {
  if (error.kind == HttpError::Kind::brokenOff) return std::nullopt;
  throw Refusal(fmt::format("Unable to contact Batch at {}: {}", account_.endpoint, error.brief));
}

BatchAnswer BatchClient::send(const BatchRequest& request,
                              std::initializer_list<std::string_view> expected) {
  std::chrono::milliseconds pause = firstRetryPause;
  for (int attempt = 1;; ++attempt, pause *= 2) {
    std::optional<BatchAnswer> answer = sendOnce(request);
    if (answer && (answer->ok() || std::ranges::find(expected, answer->error) != expected.end())) {
      return std::move(*answer);
    }
    const bool passing = !answer || answer->status == 429 || answer->status >= 500;
    if (!passing || attempt == maxAttempts) {
      throw Refusal(answer ? describeError(request, *answer)
                           : fmt::format("Batch at {} closed the connection", account_.endpoint));
    }
    const auto asked = answer ? answer->retryAfter : std::chrono::seconds(0);
    std::this_thread::sleep_for(
        std::max<std::chrono::milliseconds>(pause, std::min(asked, longestRetryAfter)));
  }
}

Json BatchClient::list(const std::string& path, std::initializer_list<std::string_view> expected) {
  Json items = Json::array();
  for (std::string next = path; !next.empty();) {
    const BatchAnswer answer = send({"GET", next}, expected);
    if (!answer.ok()) break;
    Json page = answer.json();
    for (Json& item : page.at("value")) items.push_back(std::move(item));
    const std::string link = page.value("odata.nextLink", "");
    next = link.empty() ? "" : path.substr(0, path.find('?')) + link.substr(link.find('?'));
  }
  return items;
}

}  // namespace batchite::hpc
