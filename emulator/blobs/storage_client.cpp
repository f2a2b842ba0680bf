#include "emulator/blobs/storage_client.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "api/http/message.hpp"
#include "emulator/blobs/signatures.hpp"

namespace batchite::emulator {

HttpOptions storageHttpOptions(const StorageOptions& options, std::stop_token stop) {
  return {.longestSilence = options.transferTimeout,
          .trustFile = options.trustFile,
          .userAgent = "batchite/" BATCHITE_VERSION,
          .refuseLinkLocal = true,
          .stop = std::move(stop)};
}

StorageClient::StorageClient(const StorageOptions& options, std::stop_token stop)
    : http_(storageHttpOptions(options, std::move(stop))) {}

HttpAnswer StorageClient::send(HttpCall call) {
  constexpr int maxAttempts = 3;
  if (!startsWithNoCase(call.url, "http://") && !startsWithNoCase(call.url, "https://")) {
    throw HttpError("Only HTTP and HTTPS are allowed");
  }
  if (!api::findNoCase(call.headers, "x-ms-version")) {
    call.headers.push_back({"x-ms-version", storageVersion});
  }
  call.followRedirects = call.method == "GET";
  for (int attempts = 1;; ++attempts) {
    try {
      HttpAnswer answer = http_.send(call);
      if (answer.status < 500 || attempts == maxAttempts) return answer;
    } catch (const HttpError& error) {
      if (error.kind != HttpError::Kind::brokenOff || attempts == maxAttempts) throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50) * attempts * attempts);
  }
}

std::string summaryOf(const HttpAnswer& answer) {
  return fmt::format("The server answered {} {}", answer.status,
                     api::findNoCase(answer.headers, "x-ms-error-code").value_or(answer.reason));
}

}  // namespace batchite::emulator
