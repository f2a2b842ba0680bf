#include <array>
#include <memory>

#include <openssl/err.h>
#include <openssl/pkcs12.h>

#include "api/batch/listing.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "base/base64.hpp"
#include "scheduler/pools/certificates.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Certificate;

/// The certificate in a PFX, without its private key. Data that OpenSSL cannot open, such as a
/// placeholder or a PFX with a retired cipher, is accepted and has none.
std::string publicPartOf(const Call& call, const std::string& pfx, const std::string& password) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(pfx.data());
  const std::unique_ptr<PKCS12, decltype(&PKCS12_free)> bundle(
      d2i_PKCS12(nullptr, &bytes, static_cast<long>(pfx.size())), PKCS12_free);
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  if (!bundle || PKCS12_parse(bundle.get(), password.c_str(), &key, &certificate, nullptr) != 1 ||
      certificate == nullptr) {
    EVP_PKEY_free(key);
    const unsigned long cause = ERR_peek_last_error();
    ERR_clear_error();
    if (ERR_GET_LIB(cause) == ERR_LIB_PKCS12 &&
        ERR_GET_REASON(cause) == PKCS12_R_MAC_VERIFY_FAILURE) {
      throw invalidSetting("password", "It does not open the certificate");
    }
    call.host.warnOnce("a certificate that is not a readable PFX is accepted, with no publicData");
    return {};
  }
  std::string der(i2d_X509(certificate, nullptr), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  i2d_X509(certificate, &end);
  EVP_PKEY_free(key);
  X509_free(certificate);
  return der;
}

std::string certificatePath(const std::string& thumbprint) {
  return "/certificates(thumbprintAlgorithm=sha1,thumbprint=" + percentEncode(thumbprint) + ')';
}

void writeCertificate(JsonWriter& json, const Call& call, const Certificate& certificate) {
  json.member("thumbprint", certificate.thumbprint).member("thumbprintAlgorithm", "sha1");
  json.member("url", call.base() + certificatePath(certificate.thumbprint));
  writeLifecycle(json, certificate.life);
  json.member("publicData", certificate.publicData);
  if (certificate.deleteError) {
    writeProblem(json.key("deleteCertificateError"), *certificate.deleteError);
  }
}

// clang-format off
constexpr auto certificateProperties = std::to_array<Filterable<Certificate>>({
    {"state", FilterKind::word, [](const Certificate& c) -> FilterValue { return nameOf(c.life.state); }},
    {"stateTransitionTime", FilterKind::time, [](const Certificate& c) -> FilterValue { return c.life.since; }},
});
// clang-format on

Certificate& certificateOf(const Call& call) {
  return findOrRefuse(call.account().certificates, call.parameters.at(0),
                      errors::certificateNotFound);
}

Response addCertificate(const Call& call) {
  const Value body = readBody(call, bodies::addCertificate);
  const std::optional<std::string> data = decodeBase64(body["data"].text());
  if (!data) throw invalidSetting("data", "It must be base64");
  const bool bare = body["certificateFormat"].text() == "cer";
  if (bare && body["password"]) throw invalidSetting("password", "A cer certificate has none");
  const std::string thumbprint = lower(body["thumbprint"].text());
  scheduler::addCertificate(
      call.account(), thumbprint,
      encodeBase64(bare ? *data : publicPartOf(call, *data, body["password"].text())));
  return createdAnswer(call, certificatePath(thumbprint));
}

Response listCertificates(const Call& call) {
  return listAnswer(call,
                    Listing<Certificate>{"certificates", writeCertificate, certificateProperties},
                    call.account().certificates);
}

Response getCertificate(const Call& call) {
  return recordAnswer(call, "certificates", certificateOf(call), writeCertificate);
}

Response deleteCertificate(const Call& call) {
  scheduler::deleteCertificate(call.account(), certificateOf(call));
  return emptyAnswer(202);
}

Response cancelDeletion(const Call& call) {
  scheduler::cancelCertificateDeletion(call.account(), certificateOf(call));
  return changedAnswer(call, 204);
}

}  // namespace

std::span<const Route<Operation>> certificateOperations() {
  constexpr std::string_view one = "/certificates(thumbprintAlgorithm=sha1,thumbprint={})";
  constexpr Versions versions = until(v2024_07);
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"POST", "/certificates", {"Certificate_Add", addCertificate, versions}},
      {"GET", "/certificates", {"Certificate_List", listCertificates, versions}},
      {"GET", one, {"Certificate_Get", getCertificate, versions}},
      {"DELETE", one, {"Certificate_Delete", deleteCertificate, versions}},
      {"POST", {one, "/canceldelete"}, {"Certificate_CancelDeletion", cancelDeletion, versions}},
  });
  return operations;
}

}  // namespace batchite::api::batch
