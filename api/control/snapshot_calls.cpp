#include <string>

#include "api/control/call.hpp"
#include "base/json/strict.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::control {
namespace {

std::string readSnapshotFile(const Call& call) {
  std::string file;
  const auto readFile = [&](const JsonField& field) {
    file = field.text();
    if (!file.starts_with('/') || file.find('\0') != std::string::npos) {
      field.expected("an absolute path on the emulator's machine");
    }
  };
  readStrictJson(call.request.body,
                 [&](const JsonField& body) { body.readObject({{"file", readFile, true}}); });
  return file;
}

}  // namespace

void saveSnapshot(const Call& call) {
  const Time now = call.host.account().now();
  call.emulator.saveSnapshot(readSnapshotFile(call), [now, exchange = call.exchange,
                                                      reply =
                                                          call.reply](const std::string& failure) {
    reply(failure.empty() ? objectWith("now", now)
                          : errorResponse(BatchError(errors::internalError, failure), exchange));
  });
}

void restoreSnapshot(const Call& call) {
  call.emulator.restoreSnapshot(readSnapshotFile(call));
  call.reply(objectWith("now", call.host.account().now()));
}

}  // namespace batchite::api::control
