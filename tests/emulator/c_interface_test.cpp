#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "batchite/batchite.h"
#include "batchite/emulator.hpp"
#include "fixtures/catch2.hpp"

namespace {

using OwnedEmulator = std::unique_ptr<batchite_emulator, decltype(&batchite_destroy)>;
using OwnedResponse = std::unique_ptr<batchite_response, decltype(&batchite_response_free)>;

/// Frees it too.
std::string codeAndMessage(batchite_error* error) {
  std::string text = error != nullptr ? std::to_string(error->code) + ' ' + error->message : "";
  batchite_error_free(error);
  return text;
}

OwnedEmulator createFromC() {
  batchite_emulator* emulator = nullptr;
  REQUIRE(codeAndMessage(batchite_create(nullptr, &emulator)).empty());
  return {emulator, batchite_destroy};
}

OwnedResponse sendFromC(const OwnedEmulator& emulator, const char* method, const char* target,
                        std::string_view body = {}, const batchite_pair* headers = nullptr) {
  batchite_response* response = nullptr;
  batchite_error* error =
      batchite_send(emulator.get(), method, target, headers, body.data(), body.size(), &response);
  REQUIRE(codeAndMessage(error).empty());
  return {response, batchite_response_free};
}

std::string valueNamed(std::string_view name, const batchite_pair* pairs) {
  while (pairs->name != nullptr && pairs->name != name) ++pairs;
  return pairs->name != nullptr ? pairs->value : "";
}

}  // namespace

TEST_CASE("C gets what a client needs") {
  const OwnedEmulator emulator = createFromC();
  const batchite_pair* variables = nullptr;
  const batchite_pair* again = nullptr;
  REQUIRE(batchite_environment(emulator.get(), &variables) == nullptr);
  REQUIRE(batchite_environment(emulator.get(), &again) == nullptr);
  CHECK(again == variables);
  CHECK(valueNamed("BATCHITE_ENDPOINT", variables) == batchite_endpoint(emulator.get()));
  CHECK(valueNamed("AZURE_BATCH_ACCOUNT", variables) == batchite_account(emulator.get()));
  CHECK(valueNamed("AZURE_BATCH_ACCESS_KEY", variables) == batchite_key(emulator.get()));
  CHECK(batchite_version() == batchite::version());
}

TEST_CASE("C sends headers and a body of a given size, and gets a refusal as a response") {
  const OwnedEmulator emulator = createFromC();
  const std::string_view rules = "[{}]and more";
  const OwnedResponse set = sendFromC(emulator, "PUT", "/_batchite/rules", rules.substr(0, 4));
  CHECK(std::string(set->body) == R"({"rules":1})");
  CHECK(valueNamed("Content-Length", set->headers) == std::to_string(set->body_size));

  const std::array<batchite_pair, 2> headers{{{"Authorization", "Bearer wrong"}, {}}};
  CHECK(sendFromC(emulator, "GET", "/_batchite/clock", {}, headers.data())->status == 403);
}

TEST_CASE("C gets errors in place of exceptions") {
  const OwnedEmulator emulator = createFromC();
  batchite_emulator* other = emulator.get();
  CHECK(codeAndMessage(batchite_create(R"({"clock": 1})", &other)).starts_with("1 clock: "));
  CHECK(other == nullptr);
  const std::string endpoint = batchite_endpoint(emulator.get());
  const std::string samePort = R"({"port": )" + endpoint.substr(endpoint.rfind(':') + 1) + '}';
  CHECK(codeAndMessage(batchite_create(samePort.c_str(), &other)).starts_with("2 "));

  batchite_response* response = nullptr;
  CHECK(codeAndMessage(batchite_create("{}", nullptr)) == "1 result is NULL");
  CHECK(codeAndMessage(batchite_send(nullptr, "GET", "/", nullptr, nullptr, 0, &response)) ==
        "1 emulator is NULL");
  CHECK(codeAndMessage(batchite_send(emulator.get(), "GET", "/", nullptr, nullptr, 1, &response)) ==
        "1 body is NULL");
  CHECK(batchite_endpoint(nullptr) == nullptr);
  batchite_destroy(nullptr);
  batchite_response_free(nullptr);
}

TEST_CASE("C's lengths of time do not wrap around") {
  const OwnedEmulator emulator = createFromC();
  // Counted in ticks, each is just over 2^64.
  CHECK(codeAndMessage(batchite_advance(emulator.get(), 1'844'674'407'370'955'162))
            .starts_with("1 "));
  CHECK(codeAndMessage(batchite_wait_until_at_rest(emulator.get(), 1'844'674'407'370'956))
            .starts_with("1 "));
}
