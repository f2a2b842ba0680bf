#include "emulator/cli/control_client.hpp"

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/io/http_client.hpp"
#include "emulator/cli/user_files.hpp"

namespace batchite::cli {
namespace {

/// The host and the port.
std::string_view authorityOf(std::string_view url) {
  if (const auto end = url.find("://"); end != std::string_view::npos) url.remove_prefix(end + 3);
  return takePart(url, "/");
}

std::string causeOf(const nlohmann::json& error) {
  for (const auto& pair : error.value("values", nlohmann::json::array())) {
    if (pair.at("key") == "Reason") return pair.value("value", "");
  }
  const std::string message = error.at("message").at("value");
  return message.substr(0, message.find('\n'));
}

}  // namespace

nlohmann::json findServing(int port) {
  const auto record = ServingRecord::find(port);
  if (!record) {
    throw std::runtime_error(fmt::format(
        "no emulator of yours is serving on port {0}; start one with: batchite serve --port {0}",
        port));
  }
  return nlohmann::json::parse(*record);
}

ControlClient::ControlClient(CommandLine& line) {
  line.add("--port", "N",
           "The port it serves on (default the emulator in BATCHITE_ENDPOINT, or 10100)", port_);
}

nlohmann::json ControlClient::findEmulator() const {
  const char* ownEndpoint = std::getenv("BATCHITE_ENDPOINT");
  const char* ownKey = std::getenv("AZURE_BATCH_ACCESS_KEY");
  return !port_ && ownEndpoint != nullptr && ownKey != nullptr
             ? nlohmann::json{{"endpoint", ownEndpoint}, {"key", ownKey}}
             : findServing(port_.value_or(defaultPort));
}

nlohmann::json ControlClient::call(const std::string& method, const std::string& path,
                                   const std::string& body) const {
  const nlohmann::json serving = findEmulator();
  const std::string endpoint = serving.at("endpoint");
  HttpCall call{method,
                fmt::format("http://{}/_batchite/{}", authorityOf(endpoint), path),
                {{"Authorization", "Bearer " + serving.value("key", "")}}};
  std::string text;
  call.setBody(body);
  call.collectInto(text);
  int status = 0;
  try {
    status = HttpClient().send(call).status;
  } catch (const HttpError& error) {
    throw std::runtime_error(fmt::format("the emulator at {} did not answer: {}", endpoint,
                                         error.cause ? error.cause.message() : error.brief));
  }
  nlohmann::json answer = nlohmann::json::parse(text);
  if (status == 400) throw std::invalid_argument(causeOf(answer));
  if (status > 400) throw std::runtime_error(causeOf(answer));
  return answer;
}

}  // namespace batchite::cli
