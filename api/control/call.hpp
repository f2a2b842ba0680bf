#pragma once

#include <string>
#include <vector>

#include "api/http/error_response.hpp"
#include "api/http/message.hpp"
#include "api/ports/controls.hpp"
#include "api/ports/host.hpp"
#include "base/json/writer.hpp"
#include "base/url.hpp"

namespace batchite::api::control {

/// One control call. Its handler replies once, or throws a `BatchError` or, for a bad body,
/// `std::invalid_argument`.
struct Call {
  const Request& request;
  const Target& target;
  const Exchange& exchange;
  WatchedHost& host;
  Controls& emulator;
  const Reply& reply;
  std::vector<std::string> parameters;  ///< What stood for each `{}` of its route.
};

inline Response jsonAnswer(JsonWriter& json, int status = 200) {
  return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = json.take()};
}

Response objectWith(std::string_view name, const auto& value) {
  return jsonAnswer(JsonWriter().beginObject().member(name, value).endObject());
}

// fault_calls.cpp
void addFault(const Call& call);
void listFaults(const Call& call);
void removeFault(const Call& call);
void removeAllFaults(const Call& call);

// observation_calls.cpp
void listEvents(const Call& call);
void listDiagnostics(const Call& call);
void listRequests(const Call& call);
void waitForRest(const Call& call);

// explanations.cpp
void explain(const Call& call);

// notice_calls.cpp
void listNotices(const Call& call);
void readVerdict(const Call& call);

// lease_calls.cpp
void beginLease(const Call& call);
void holdLease(const Call& call);
void endLease(const Call& call);
void giveEnvironment(const Call& call);
void giveCredential(const Call& call);

// summary_call.cpp
void readSummary(const Call& call);

// snapshot_calls.cpp
void saveSnapshot(const Call& call);
void restoreSnapshot(const Call& call);

// report.cpp
void readReport(const Call& call);

// quota_call.cpp
void readQuota(const Call& call);
void writeQuota(JsonWriter& json, const scheduler::Account& account);

}  // namespace batchite::api::control
