#include <array>

#include "api/batch/certificate_input.hpp"
#include "api/batch/listing.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "scheduler/pools/certificates.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Certificate;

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

const Certificate& certificateOf(const Call& call) {
  return findOrRefuse(call.account().certificates, call.parameters.at(0),
                      errors::certificateNotFound);
}

Response addCertificate(const Call& call) {
  const auto [thumbprint, publicData] =
      readCertificate(call.host, readBody(call, bodies::addCertificate));
  call.commands().run(scheduler::addCertificate, thumbprint, publicData);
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
  call.commands().run(scheduler::deleteCertificate, certificateOf(call));
  return emptyAnswer(202);
}

Response cancelDeletion(const Call& call) {
  call.commands().run(scheduler::cancelCertificateDeletion, certificateOf(call));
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
