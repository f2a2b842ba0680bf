#include "scheduler/pools/certificates.hpp"

#include <array>

#include "api/batch/certificate_input.hpp"
#include "api/batch/model/validation.hpp"
#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/long_operations.hpp"

namespace batchite::api::management {
namespace {

using scheduler::Certificate;

constexpr BodyType certificateType{
    "CertificateCreateOrUpdateParameters",
    "thumbprintAlgorithm|publicData|provisioningState|provisioningStateTransitionTime|"
    "previousProvisioningState|previousProvisioningStateTransitionTime|deleteCertificateError"};

const Certificate& namedCertificate(const Call& call) {
  return findOrRefuse(accountOf(call).state().certificates, call.parameters[3],
                      errors::certificateNotFound);
}

Description describeCertificate(const AccountRecord& account, const Certificate& certificate) {
  constexpr auto states = std::to_array<std::string_view>({"Succeeded", "Deleting", "Failed"});
  const std::string_view state = states.at(static_cast<std::size_t>(certificate.life.state));
  Description item = describeChild(account.id, "certificates", "sha1-" + certificate.thumbprint,
                                   certificate.life.since);
  item.properties = [&, state](JsonWriter& json) {
    json.member("thumbprintAlgorithm", "sha1").member("thumbprint", certificate.thumbprint);
    json.member("publicData", certificate.publicData).member("provisioningState", state);
    json.member("provisioningStateTransitionTime", certificate.life.since);
    const auto format = account.certificateFormats.find(certificate.thumbprint);
    if (format != account.certificateFormats.end()) json.member("format", format->second);
    if (const auto& error = certificate.deleteError) {
      writeArmError(json.key("deleteCertificateError"), error->code, error->message);
    }
  };
  // In the order of `listCertificates`.
  item.filterValue = [name = item.name, state, since = certificate.life.since](std::size_t at) {
    return std::array<batch::FilterValue, 3>{name, state, since}.at(at);
  };
  return item;
}

Response getCertificate(const Call& call) {
  return itemAnswer(describeCertificate(accountOf(call), namedCertificate(call)));
}

/// A thumbprint determines the content, so an existing certificate has nothing to update.
Response putCertificate(const Call& call) {
  AccountRecord& account = accountOf(call);
  const std::string& thumbprint = call.parameters[3];
  const Value given =
      readBatchBody(call, bodies::putCertificate, certificateType).take("properties");
  if (given["thumbprint"] && !equalNoCase(given["thumbprint"].text(), thumbprint)) {
    throw invalidSetting("thumbprint", "It must match the thumbprint in the certificate's name");
  }
  const std::string& format = given["format"].text();
  Value body(*batch::bodies::addCertificate.model);
  body.set("thumbprintAlgorithm", "sha1");
  body.set("thumbprint", thumbprint);
  body.set("certificateFormat", lower(format));
  body.set("data", given["data"].text());
  if (given["password"]) body.set("password", given["password"].text());
  batch::complete(body);
  const batch::CertificateSpec spec = batch::readCertificate(account.account->host(), body);
  try {
    account.commands().run(scheduler::addCertificate, spec.thumbprint, spec.publicData);
  } catch (const BatchError& error) {
    if (error.kind != &errors::certificateExists || call.request.header("If-None-Match") == "*") {
      throw;
    }
  }
  account.certificateFormats[thumbprint] = format;
  return getCertificate(call);
}

Response patchCertificate(const Call& call) {
  namedCertificate(call);
  return putCertificate(call);
}

Response deleteCertificate(const Call& call) {
  const AccountRecord& account = accountOf(call);
  if (!account.state().certificates.contains(call.parameters[3])) return {.status = 204};
  account.commands().run(scheduler::deleteCertificate, namedCertificate(call));
  return call.operations.begin(
      call, {.resultPath = account.id + "/certificateOperationResults/" + call.exchange.requestId,
             .awaited = {Awaited::Kind::certificateDeletion}});
}

Response cancelCertificateDeletion(const Call& call) {
  accountOf(call).commands().run(scheduler::cancelCertificateDeletion, namedCertificate(call));
  return getCertificate(call);
}

Response refuseCertificateName(const Call& call) {
  accountOf(call);
  throw invalidProperty("certificateName", call.parameters[3], "It must be sha1-THUMBPRINT");
}

Response listCertificates(const Call& call) {
  using batch::FilterKind;
  const AccountRecord& account = accountOf(call);
  ById<Description> items;
  for (const auto& [thumbprint, certificate] : account.state().certificates) {
    items[thumbprint] = describeCertificate(account, certificate);
  }
  return listAnswer(call, items,
                    {{"name", FilterKind::id},
                     {"properties/provisioningState", FilterKind::word},
                     {"properties/provisioningStateTransitionTime", FilterKind::time}});
}

}  // namespace

std::optional<Response> certificateDeletionResult(const Call& call) {
  AccountRecord& account = accountOf(call);
  if (!account.state().certificates.contains(call.parameters[3])) {
    account.certificateFormats.erase(call.parameters[3]);
    return Response{};
  }
  const Certificate& certificate = namedCertificate(call);
  if (certificate.life.state == scheduler::CertificateState::deleting) return std::nullopt;
  if (const auto& error = certificate.deleteError) {
    throw batchRefusal(409, error->code, error->message);
  }
  throw BatchError(errors::certificateStateActive);
}

std::span<const Route> certificateRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inBatchAccount, "/certificates"}, listCertificates},
      {"PUT", {inBatchAccount, "/certificates/sha1-{}"}, putCertificate},
      {"GET", {inBatchAccount, "/certificates/sha1-{}"}, getCertificate},
      {"PATCH", {inBatchAccount, "/certificates/sha1-{}"}, patchCertificate},
      {"DELETE", {inBatchAccount, "/certificates/sha1-{}"}, deleteCertificate},
      {"POST", {inBatchAccount, "/certificates/sha1-{}/cancelDelete"}, cancelCertificateDeletion},
      {"PUT", {inBatchAccount, "/certificates/{}"}, refuseCertificateName},
      {"GET", {inBatchAccount, "/certificates/{}"}, refuseCertificateName},
      {"PATCH", {inBatchAccount, "/certificates/{}"}, refuseCertificateName},
      {"DELETE", {inBatchAccount, "/certificates/{}"}, refuseCertificateName},
      {"POST", {inBatchAccount, "/certificates/{}/cancelDelete"}, refuseCertificateName},
  });
  return routes;
}

}  // namespace batchite::api::management
