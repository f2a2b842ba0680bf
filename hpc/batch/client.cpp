#include "hpc/batch/client.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/http/message.hpp"
#include "base/io/curl_library.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

constexpr int maxAttempts = 6;
constexpr auto firstRetryPause = std::chrono::milliseconds(100);
constexpr curl_off_t longestRetryAfterSeconds = 30;
constexpr long requestTimeoutSeconds = 60;

Account requiredAccount() {
  if (auto account = Account::fromEnvironment()) return std::move(*account);
  throw Refusal(
      "AZURE_BATCH_ENDPOINT is not set. Run `batchite serve` and then `eval \"$(batchite env)\"`, "
      "or use `batchite exec`.");
}

std::size_t collectBody(char* bytes, std::size_t size, std::size_t count, void* body) {
  static_cast<std::string*>(body)->append(bytes, size * count);
  return size * count;
}

api::Request signedRequest(const BatchRequest& given, const api::SharedKey& key) {
  api::Request request{given.method, given.target(), given.headers};
  if (!given.body.empty()) {
    request.headers.push_back({"Content-Type", "application/json; odata=minimalmetadata"});
  }
  if (given.method != "GET") {
    request.headers.push_back({"Content-Length", std::to_string(given.body.size())});
  }
  key.sign(request, std::chrono::floor<Duration>(std::chrono::system_clock::now()));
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

std::optional<Account> Account::fromEnvironment() {
  const auto endpoint = variable("AZURE_BATCH_ENDPOINT");
  if (!endpoint) return std::nullopt;
  const auto name = variable("AZURE_BATCH_ACCOUNT");
  const auto key = variable("AZURE_BATCH_ACCESS_KEY");
  if (!name || !key) throw Refusal("AZURE_BATCH_ACCOUNT and AZURE_BATCH_ACCESS_KEY must be set");
  return Account{endpoint->substr(0, endpoint->find_last_not_of('/') + 1), *name, *key};
}

Variables Account::variables() const {
  return {{"AZURE_BATCH_ENDPOINT", endpoint},
          {"AZURE_BATCH_ACCOUNT", name},
          {"AZURE_BATCH_ACCESS_KEY", key}};
}

std::string BatchRequest::target() const {
  if (path.find("api-version=") != std::string::npos) return path;
  return fmt::format("{}{}api-version={}", path, path.find('?') == std::string::npos ? '?' : '&',
                     apiVersion);
}

Json BatchAnswer::json() const {
  return Json::parse(body, nullptr, /*allow_exceptions=*/false);
}

BatchClient::BatchClient()
    : account_(requiredAccount()),
      key_(account_.name, account_.key),
      curl_(libcurl().easyInit(), libcurl().easyCleanup) {
  CURL* curl = curl_.get();
  libcurl().setOption(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  libcurl().setOption(curl, CURLOPT_DEFAULT_PROTOCOL, "https");
  libcurl().setOption(curl, CURLOPT_TIMEOUT, requestTimeoutSeconds);
  libcurl().setOption(curl, CURLOPT_NOSIGNAL, 1L);
  libcurl().setOption(curl, CURLOPT_NOPROXY,
                      account_.endpoint.starts_with("http://127.") ? "*" : nullptr);
  libcurl().setOption(curl, CURLOPT_WRITEFUNCTION, collectBody);
  // The library leaves these to its callers.
  for (const char* name : {"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const auto bundle = variable(name))
      libcurl().setOption(curl, CURLOPT_CAINFO, bundle->c_str());
  }
}

std::optional<BatchAnswer> BatchClient::sendOnce(const BatchRequest& request) {
  curl_slist* lines = libcurl().append(nullptr, "Expect:");
  if (request.body.empty()) lines = libcurl().append(lines, "Content-Type:");
  for (const auto& [name, value] : signedRequest(request, key_).headers) {
    lines = libcurl().append(lines, fmt::format("{}: {}", name, value).c_str());
  }
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(lines,
                                                                            libcurl().freeList);

  BatchAnswer answer;
  CURL* curl = curl_.get();
  libcurl().setOption(curl, CURLOPT_URL, (account_.endpoint + request.target()).c_str());
  libcurl().setOption(curl, CURLOPT_HTTPHEADER, headers.get());
  libcurl().setOption(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  if (request.method == "GET") libcurl().setOption(curl, CURLOPT_HTTPGET, 1L);
  libcurl().setOption(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  libcurl().setOption(curl, CURLOPT_WRITEDATA, &answer.body);
  const CURLcode result = libcurl().easyPerform(curl);
  if (result == CURLE_GOT_NOTHING || result == CURLE_RECV_ERROR || result == CURLE_SEND_ERROR ||
      result == CURLE_PARTIAL_FILE) {
    return std::nullopt;
  }
  if (result != CURLE_OK) {
    throw Refusal(fmt::format("Unable to contact Batch at {}: {}", account_.endpoint,
                              libcurl().describe(result)));
  }
  libcurl().getInfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
  curl_header* date = nullptr;
  if (libcurl().findHeader(curl, "Date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK) {
    now_ = parseHttpDate(date->value).value_or(now_);
  }
  answer.error = errorCodeOf(answer);
  return answer;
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
    curl_off_t asked = 0;
    libcurl().getInfo(curl_.get(), CURLINFO_RETRY_AFTER, &asked);
    std::this_thread::sleep_for(std::max<std::chrono::milliseconds>(
        pause, std::chrono::seconds(std::min(asked, longestRetryAfterSeconds))));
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
