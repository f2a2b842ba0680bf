#include "api/batch/request_faults.hpp"

#include <utility>

#include "scheduler/faults/strikes.hpp"

namespace batchite::api {
namespace {

using scheduler::FaultKind;
using scheduler::FaultSpec;

Response injectedAnswer(const FaultSpec& fault, const Exchange& exchange) {
  if (fault.kind == FaultKind::drop) return {.status = 0, .note = "dropped by a fault"};
  const ErrorKind& kind = fault.status == errors::tooManyRequests.status ? errors::tooManyRequests
                          : fault.status == errors::serverBusy.status    ? errors::serverBusy
                                                                         : errors::internalError;
  Response response = errorResponse(BatchError(kind), exchange);
  response.headers.push_back({"Retry-After", std::to_string(fault.retryAfterSeconds)});
  response.note += ", by a fault";
  return response;
}

}  // namespace

void serveWithFaults(const batch::Call& call, Reply reply,
                     const std::function<void(const Reply&)>& serve) {
  const auto strike = [&](FaultKind kind) {
    return call.commands().run(scheduler::strikeRequest, kind, call.operation,
                               call.target.encodedPath);
  };
  if (const FaultSpec* latency = strike(FaultKind::latency)) {
    reply = [delay = latency->delay, reply](Response response) {
      response.delay = delay;
      reply(std::move(response));
    };
  }
  const FaultSpec* failure = strike(FaultKind::error);
  if (failure == nullptr) failure = strike(FaultKind::drop);
  if (failure == nullptr) {
    serve(reply);
  } else if (failure->afterWrite) {
    serve([reply, answer = injectedAnswer(*failure, call.exchange)](const Response& /*lost*/) {
      reply(answer);
    });
  } else {
    reply(injectedAnswer(*failure, call.exchange));
  }
}

}  // namespace batchite::api
