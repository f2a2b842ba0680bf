#include "emulator/tls/authority.hpp"

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include <openssl/x509v3.h>

#include "emulator/platform/clock.hpp"
#include "emulator/tls/pem.hpp"
#include "fixtures/catch2.hpp"

// The authority writes its own certificates, so OpenSSL is the judge of them here.

namespace batchite::emulator::tls {
namespace {

std::string verdictOn(const Credential& server, Time time) {
  const Owned<X509_STORE, X509_STORE_free> trusted(X509_STORE_new());
  X509_STORE_add_cert(trusted.get(), server.chain.at(2).get());
  STACK_OF(X509)* between = sk_X509_new_null();
  sk_X509_push(between, server.chain.at(1).get());
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  X509_STORE_CTX_init(check.get(), trusted.get(), server.certificate(), between);
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER);
  X509_STORE_CTX_set_flags(check.get(), X509_V_FLAG_X509_STRICT | X509_V_FLAG_CHECK_SS_SIGNATURE);
  X509_STORE_CTX_set_time(check.get(), 0, time.time_since_epoch() / std::chrono::seconds(1));
  X509_verify_cert(check.get());
  sk_X509_free(between);
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

TEST_CASE("OpenSSL verifies new chains strictly, on both sides of 2050") {
  const Names names{"10.1.2.3", "::1", "localhost", std::string(60, 'a') + ".test"};
  const Time now = parseTime(GENERATE("2026-01-01", "2049-12-01", "2051-01-01")).value();
  for (int turn = 0; turn < 20; ++turn) {
    const Authority authority = Authority::create(names, now);
    CHECK(verdictOn(authority.issue(names, now), now) == "ok");
    CHECK(Authority::restore(authority.save(), names, now).has_value());
  }
  const Authority authority = Authority::create(names, now);
  CHECK(verdictOn(authority.issue({"10.1.2.4"}, now), now) == "permitted subtree violation");
}

TEST_CASE("a saved authority with any byte changed is not used") {
  const Names names{"localhost"};
  const Time now = wallTime();
  const std::string saved = Authority::create(names, now).save();
  std::vector<std::string> parts = decodePem(certificateLabel, saved);
  parts.push_back(decodePem(privateKeyLabel, saved).at(0));
  const auto isUsed = [&] {
    const std::string text = encodePem(privateKeyLabel, parts.at(2)) +
                             encodePem(certificateLabel, parts.at(0)) +
                             encodePem(certificateLabel, parts.at(1));
    return Authority::restore(text, names, now).has_value();
  };
  REQUIRE(isUsed());
  for (std::string& part : parts) {
    for (char& byte : part) {
      byte ^= 1;
      CHECK_FALSE(isUsed());
      byte ^= 1;
    }
  }
}

TEST_CASE("a bundle gives its whole blocks, and nothing else") {
  const std::string one = encodePem(certificateLabel, std::string(100, '1'));
  const std::string two = encodePem(certificateLabel, "2");
  const std::string text = "A comment\n" + one.substr(0, 70) + '\n' + two + '#' + one +
                           encodePem(privateKeyLabel, "key") + one + one.substr(0, 120);
  CHECK(decodePem(certificateLabel, text) == std::vector<std::string>{"2", std::string(100, '1')});
}

}  // namespace
}  // namespace batchite::emulator::tls
