#include "emulator/libraries/embedded.hpp"

#include <future>
#include <memory>
#include <stdexcept>
#include <utility>

#include "api/auth/shared_key.hpp"

namespace batchite::emulator {
namespace {

Options withKey(Options options) {
  if (options.key.empty()) options.key = api::randomKey();
  return options;
}

}  // namespace

Embedded::Embedded(Options options) : engine_(withKey(std::move(options)), loop_) {
  loop_.start([this](const std::exception& error) {
    engine_.log().write(LogLevel::error, engine_.now(),
                        std::string("internal error: ") + error.what());
  });
}

api::Response Embedded::send(api::Request request) {
  const auto answer = std::make_shared<std::promise<api::Response>>();
  std::future<api::Response> response = answer->get_future();
  loop_.post([this, request = std::move(request), answer]() mutable {
    engine_.handleInProcess(std::move(request),
                            [answer](api::Response given) { answer->set_value(std::move(given)); });
  });
  return response.get();
}

std::string Embedded::control(std::string method, const std::string& path, std::string body) {
  api::Response response = send({std::move(method), "/_batchite/" + path, {}, std::move(body)});
  if (response.status == 400) throw std::invalid_argument(response.note);
  if (response.status > 400) throw std::runtime_error(response.note);
  return std::move(response.body);
}

}  // namespace batchite::emulator
