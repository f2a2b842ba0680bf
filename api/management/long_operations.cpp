#include "api/management/long_operations.hpp"

#include <utility>

#include "api/ports/host.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::management {
namespace {

bool poolRemains(const Call& call, const Awaited& awaited) {
  const BatchAccount* owner = call.accounts.find(awaited.account);
  if (owner == nullptr) return false;
  const auto& pools = owner->host().account().pools;
  return pools.contains(awaited.pool) && pools.at(awaited.pool).serial == awaited.serial;
}

std::optional<Response> resultOf(const Call& call, const Awaited& awaited) {
  using enum Awaited::Kind;
  if (awaited.kind == account) return getAccount(call);
  if (awaited.kind == certificateDeletion) return certificateDeletionResult(call);
  if (awaited.kind == poolDeletion && poolRemains(call, awaited)) return std::nullopt;
  return Response{};
}

/// Clients take 0 for "not given", and then wait for up to a minute.
Header retrySoon() {
  return {"Retry-After", "1"};
}

Response stillRunning(const Call& call, const LongOperation& operation) {
  Response response{.status = 202,
                    .headers = {{"Location", call.urlOf(operation.resultPath)}, retrySoon()}};
  if (!operation.statusPath.empty()) {
    response.headers.add({"Azure-AsyncOperation", call.urlOf(operation.statusPath)});
  }
  return response;
}

Response statusAnswer(const Call& call, const LongOperation& operation, Time started) {
  Response response{.headers = {{"Content-Type", std::string(armContentType)}}};
  JsonWriter json;
  json.beginObject().member("id", call.exchange.base + call.target.encodedPath);
  json.member("name", call.target.segments.back()).member("startTime", started);
  try {
    const bool done = resultOf(call, operation.awaited).has_value();
    json.member("status", done ? "Succeeded" : "InProgress");
    if (!done) response.headers.add(retrySoon());
  } catch (const ArmError& error) {
    writeArmError(json.member("status", "Failed").key("error"), error.code, error.what());
  }
  response.body = json.endObject().take();
  return response;
}

}  // namespace

Response LongOperations::begin(const Call& call, LongOperation operation) {
  if (entries.size() == remembered) entries.pop_back();
  const std::uint64_t number = entries.empty() ? 1 : entries.front().number + 1;
  entries.push_front({std::move(operation), call.exchange.time, call.parameters, number});
  return stillRunning(call, entries.front().operation);
}

std::optional<Response> LongOperations::poll(Call& call) {
  if (call.request.method != "GET") return std::nullopt;
  std::string path;
  for (const std::string& segment : call.target.segments) path += '/' + segment;
  for (const auto& [operation, started, parameters, number] : entries) {
    const bool asksStatus = equalNoCase(path, operation.statusPath);
    if (!asksStatus && !equalNoCase(path, operation.resultPath)) continue;
    call.parameters = parameters;
    return asksStatus ? statusAnswer(call, operation, started)
                      : resultOf(call, operation.awaited).value_or(stillRunning(call, operation));
  }
  return std::nullopt;
}

}  // namespace batchite::api::management
