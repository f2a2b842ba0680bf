#include "api/request_faults.hpp"

#include <string>
#include <utility>

#include "api/management/arm_error.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api {
namespace {

Response injectedAnswer(const scheduler::FaultSpec& fault, const Exchange& exchange,
                        Overloaded overloaded) {
  if (fault.kind == scheduler::FaultKind::drop) return {.status = 0, .note = "dropped by a fault"};
  Response response = overloaded(fault.status, exchange);
  response.headers.add({"Retry-After", std::to_string(fault.retryAfterSeconds)});
  response.note += ", by a fault";
  return response;
}

const ErrorKind& overloadKind(int status) {
  if (status == errors::tooManyRequests.status) return errors::tooManyRequests;
  return status == errors::serverBusy.status ? errors::serverBusy : errors::internalError;
}

}  // namespace

Response overloadedBatch(int status, const Exchange& exchange) {
  return errorResponse(BatchError(overloadKind(status)), exchange);
}

Response overloadedManagement(int status, const Exchange& exchange) {
  const ErrorKind& kind = overloadKind(status);
  std::string code(kind.code);
  if (status == errors::serverBusy.status) code = "ServiceUnavailable";
  if (status == errors::internalError.status) code = "InternalServerError";
  Response response = management::armErrorResponse({status, code, std::string(kind.message)});
  response.headers.add({"x-ms-request-id", exchange.requestId});
  return response;
}

std::optional<Reply> passFaults(scheduler::Commands commands,
                                const scheduler::RequestSubject& request, const Exchange& exchange,
                                Overloaded overloaded, Reply reply) {
  using scheduler::FaultKind;
  const auto strike = [&](FaultKind kind) {
    return commands.run(scheduler::strikeRequest, kind, request);
  };
  if (const auto* latency = strike(FaultKind::latency)) {
    reply = [delay = latency->delay, reply](Response response) {
      response.delay = delay;
      reply(std::move(response));
    };
  }
  const auto* failure = strike(FaultKind::error);
  if (failure == nullptr) failure = strike(FaultKind::drop);
  if (failure == nullptr) return reply;
  Response answer = injectedAnswer(*failure, exchange, overloaded);
  if (failure->afterWrite) return [reply, answer](const Response& /*lost*/) { reply(answer); };
  reply(std::move(answer));
  return std::nullopt;
}

}  // namespace batchite::api
