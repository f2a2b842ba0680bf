#include "emulator/cli/control_client.hpp"

#include <cstdlib>
#include <stdexcept>

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <boost/url/url_view.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/cli/commands.hpp"
#include "emulator/cli/user_files.hpp"

namespace batchite::cli {
namespace {

namespace http = boost::beast::http;

http::response<http::string_body> roundTrip(const boost::urls::url_view& endpoint,
                                            const http::request<http::string_body>& request) {
  using boost::asio::ip::tcp;
  boost::asio::io_context context;
  tcp::socket socket(context);
  boost::asio::connect(socket, tcp::resolver(context).resolve(endpoint.host_address(),
                                                              std::string(endpoint.port())));
  http::write(socket, request);
  boost::beast::flat_buffer buffer;
  http::response_parser<http::string_body> parser;
  parser.body_limit(boost::none);
  http::read(socket, buffer, parser);
  return parser.release();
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

nlohmann::json findEmulator(std::optional<int> port) {
  const char* ownEndpoint = std::getenv("BATCHITE_ENDPOINT");
  const char* ownKey = std::getenv("AZURE_BATCH_ACCESS_KEY");
  return !port && ownEndpoint != nullptr && ownKey != nullptr
             ? nlohmann::json{{"endpoint", ownEndpoint}, {"key", ownKey}}
             : findServing(port.value_or(defaultPort));
}

nlohmann::json callControl(std::optional<int> port, const std::string& method,
                           const std::string& path, const std::string& body) {
  const nlohmann::json serving = findEmulator(port);
  const boost::urls::url_view endpoint(serving.at("endpoint").get_ref<const std::string&>());
  http::request<http::string_body> request(http::string_to_verb(method), "/_batchite/" + path, 11,
                                           body);
  request.set(http::field::host, std::string(endpoint.encoded_host_and_port()));
  request.set(http::field::authorization, "Bearer " + serving.at("key").get<std::string>());
  request.prepare_payload();

  http::response<http::string_body> response;
  try {
    response = roundTrip(endpoint, request);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("the emulator at {} did not answer: {}",
                                         serving.at("endpoint").get<std::string>(),
                                         error.code().message()));
  }
  nlohmann::json answer = nlohmann::json::parse(response.body());
  if (response.result_int() == 400) throw std::invalid_argument(causeOf(answer));
  if (response.result_int() > 400) throw std::runtime_error(causeOf(answer));
  return answer;
}

}  // namespace batchite::cli
