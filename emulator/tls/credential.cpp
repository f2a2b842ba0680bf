#include "emulator/tls/credential.hpp"

#include <ctime>
#include <stdexcept>

#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace batchite::emulator::tls {
namespace {

/// Without this, OpenSSL would ask at the terminal.
int givePassphrase(char* /*buffer*/, int /*size*/, int /*isWriting*/, void* /*data*/) {
  return -1;
}

}  // namespace

Credential Credential::read(std::string_view certificates, std::string_view key) {
  Credential found{
      .key = Key(PEM_read_bio_PrivateKey(readerOf(key).get(), nullptr, givePassphrase, nullptr))};
  const Bio reader = readerOf(certificates);
  while (X509* certificate = PEM_read_bio_X509(reader.get(), nullptr, givePassphrase, nullptr)) {
    found.chain.emplace_back(certificate);
  }
  const bool isPair = found.key && !found.chain.empty() &&
                      X509_check_private_key(found.certificate(), found.key.get()) == 1;
  ERR_clear_error();
  if (found.chain.empty()) throw std::invalid_argument("there is no certificate in PEM form");
  if (!found.key) throw std::invalid_argument("there is no unencrypted private key in PEM form");
  if (!isPair) throw std::invalid_argument("the key is not that of the first certificate");
  return found;
}

bool Credential::isValidAt(Time time) const {
  const std::time_t seconds = time.time_since_epoch() / std::chrono::seconds(1);
  return ASN1_TIME_cmp_time_t(X509_get0_notBefore(certificate()), seconds) <= 0 &&
         ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate()), seconds) > 0;
}

bool Credential::isFor(const std::string& host) const {
  return X509_check_ip_asc(certificate(), host.c_str(), 0) == 1 ||
         X509_check_host(certificate(), host.data(), host.size(), 0, nullptr) == 1;
}

std::string Credential::chainPem() const {
  return writtenBy([&](BIO* bio) {
    for (const Certificate& link : chain) checked(PEM_write_bio_X509(bio, link.get()));
  });
}

}  // namespace batchite::emulator::tls
