#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

#include <openssl/ssl.h>

#include "batchite/emulator.hpp"
#include "emulator/platform/clock.hpp"
#include "emulator/platform/temporary_folder.hpp"
#include "emulator/tls/authority.hpp"
#include "emulator/tls/keyring.hpp"
#include "fixtures/catch2.hpp"

// What depends on the date. Real clients meet the certificates in tests/identity.

namespace tls = batchite::emulator::tls;
using batchite::emulator::wallTime;
using std::chrono::days;

TEST_CASE("a server's certificate is renewed well before it expires") {
  const tls::Keyring keyring({.intercept = true});
  const std::string host = GENERATE("", "management.azure.com");
  const batchite::Time start = wallTime();
  const tls::Context first = keyring.contextFor(host, start);
  const auto caFile = keyring.caFile(start);
  CHECK(keyring.contextFor(host, start + days(1)) == first);

  for (batchite::Time now = start; now < start + days(400); now += days(7)) {
    tls::Credential served;
    served.chain.emplace_back(
        X509_dup(SSL_CTX_get0_certificate(keyring.contextFor(host, now).get())));
    CHECK(served.isValidAt(now));
    CHECK(served.isValidAt(now + days(29)));
    CHECK_FALSE(served.isValidAt(now + days(91)));
  }
  CHECK(keyring.caFile(start + days(400)) == caFile);
}

TEST_CASE("a saved authority is used again only while it fits") {
  const tls::Names names{"127.0.0.1", "localhost"};
  const batchite::Time now = wallTime();
  const tls::Authority authority = tls::Authority::create(names, now);
  const std::string saved = authority.save();
  const auto rootAfter = [](std::string_view text, const tls::Names& wanted, batchite::Time time) {
    const auto restored = tls::Authority::restore(text, wanted, time);
    return restored ? restored->rootPem() : "";
  };

  CHECK(rootAfter(saved, names, now + days(3 * 365)) == authority.rootPem());
  CHECK(rootAfter(saved, names, now + days(4 * 365 + 1)).empty());
  CHECK(rootAfter(saved, names, now - days(2)).empty());
  CHECK(rootAfter(saved, {"localhost"}, now).empty());
  CHECK(rootAfter(saved, {"127.0.0.1", "localhost", "other"}, now).empty());
  CHECK(rootAfter(saved.substr(0, saved.size() - 100), names, now).empty());
  CHECK(rootAfter("", names, now).empty());
}

TEST_CASE("the files that an environment names go with the emulator") {
  std::filesystem::path bundle;
  {
    const batchite::Emulator emulator;
    const auto environment = emulator.environment();
    CHECK(emulator.environment() == environment);
    bundle = environment.at("REQUESTS_CA_BUNDLE");
    CHECK(std::filesystem::exists(bundle));
  }
  CHECK_FALSE(std::filesystem::exists(bundle.parent_path()));
}

TEST_CASE("no authority is made until something needs one") {
  const batchite::emulator::TemporaryFolder folder;
  batchite::Emulator emulator(R"({"tlsFolder": ")" + folder.path() + R"("})");
  CHECK(emulator.send({"GET", "/pools?api-version=2025-06-01"}).status == 200);
  CHECK(std::filesystem::is_empty(folder.path()));
  CHECK(emulator.environment().at("BATCHITE_CA_FILE").starts_with(folder.path()));
  CHECK(std::filesystem::exists(folder.path() + "/authority.pem"));
}
