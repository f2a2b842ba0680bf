#include "emulator/engine/seeding.hpp"

#include <stdexcept>
#include <string>

#include <fmt/format.h>

#include "api/batch/routes.hpp"
#include "api/request_notices.hpp"

namespace batchite::emulator {

void seedAccount(const SeededState& state, api::Host& host, api::NoticeBoard& notices,
                 bool strictImages) {
  const api::Exchange exchange{.time = host.account().now()};
  for (const SeedEntry& entry : state.entries) {
    const std::string query =
        "?api-version=" +
        percentEncode(entry.apiVersion.empty() ? state.apiVersion : entry.apiVersion);
    const auto refuse = [&](const std::string& cause) {
      throw std::invalid_argument(fmt::format("{}: {}", entry.place, cause));
    };
    const api::Request request{"POST", entry.path + query, {}, entry.body};
    const Target target = parseTarget(request.target).value();
    api::batch::Call call{request, target, exchange, host, strictImages};
    notices.beginRequest();
    try {
      if (entry.body.size() > api::maxBodyBytes) {
        throw BatchError(errors::requestBodyTooLarge, "Azure takes at most 1 MiB");
      }
      api::batch::run(api::batch::route(call), call, [&](const api::Response& response) {
        api::settleNotices(notices, request.target, &response);
        if (response.status >= 400) refuse(response.note);
      });
    } catch (const BatchError& error) {
      notices.endRequest();
      refuse(api::describe(error));
    }
  }
}

}  // namespace batchite::emulator
