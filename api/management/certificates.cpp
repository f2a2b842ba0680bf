#include "scheduler/pools/certificates.hpp"

#include <array>

#include <nlohmann/json.hpp>

#include "api/management/batch_accounts.hpp"
#include "api/management/data_plane.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/paging.hpp"

namespace batchite::api::management {
namespace {

using scheduler::Certificate;

Certificate& namedCertificate(const Call& call) {
  return findOrRefuse(accountOf(call).state().certificates, call.parameters[3],
                      errors::certificateNotFound);
}

Json describeCertificate(const AccountRecord& account, const Certificate& certificate) {
  constexpr std::array states{"Succeeded", "Deleting", "Failed"};
  Json json = describeChild(account.id, "certificates", "sha1-" + certificate.thumbprint,
                            certificate.life.since);
  Json& properties = json["properties"];
  properties["thumbprintAlgorithm"] = "sha1";
  properties["thumbprint"] = certificate.thumbprint;
  properties["publicData"] = certificate.publicData;
  properties["provisioningState"] = states.at(static_cast<std::size_t>(certificate.life.state));
  properties["provisioningStateTransitionTime"] = formatTime(certificate.life.since);
  const auto format = account.certificateFormats.find(certificate.thumbprint);
  if (format != account.certificateFormats.end()) properties["format"] = format->second;
  if (const auto& error = certificate.deleteError) {
    properties["deleteCertificateError"] = {{"code", error->code}, {"message", error->message}};
  }
  return json;
}

Response getCertificate(const Call& call) {
  return childAnswer(describeCertificate(accountOf(call), namedCertificate(call)));
}

/// A thumbprint fixes the content, so there is nothing to update in one that exists.
Response putCertificate(const Call& call) {
  AccountRecord& account = accountOf(call);
  const std::string& thumbprint = call.parameters[3];
  const Json body = parseBody(call.request.body);
  if (!equalNoCase(textAt(body, "properties.thumbprint").value_or(thumbprint), thumbprint)) {
    throw invalidSetting("thumbprint", "It must match the thumbprint in the certificate's name");
  }
  const std::string format = wordAt(body, "properties.format", {"Pfx", "Cer"}).value_or("Pfx");
  const Json certificate{{"thumbprintAlgorithm", "sha1"},
                         {"thumbprint", thumbprint},
                         {"certificateFormat", format},
                         {"data", requiredTextAt(body, "properties.data")},
                         {"password", memberAt(body, "properties.password")}};
  try {
    DataPlane{call, *account.account}.send("POST", "/certificates", certificate);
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
  scheduler::deleteCertificate(account.state(), namedCertificate(call));
  return call.operations.begin(
      call, {.resultPath = account.id + "/certificateOperationResults/" + call.exchange.requestId,
             .awaited = {Awaited::Kind::certificateDeletion}});
}

Response cancelCertificateDeletion(const Call& call) {
  scheduler::cancelCertificateDeletion(accountOf(call).state(), namedCertificate(call));
  return getCertificate(call);
}

Response listCertificates(const Call& call) {
  using batch::FilterKind;
  const AccountRecord& account = accountOf(call);
  ById<LazyItem> items;
  for (const auto& entry : account.state().certificates) {
    items[entry.first] = [&] { return describeCertificate(account, entry.second); };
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
  if (const auto& error = certificate.deleteError) throw ArmError(409, error->code, error->message);
  throw BatchError(errors::certificateStateActive);
}

std::span<const Route> certificateRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", inBatchAccount, "/certificates", listCertificates},
      {"PUT", inBatchAccount, "/certificates/sha1-{}", putCertificate},
      {"GET", inBatchAccount, "/certificates/sha1-{}", getCertificate},
      {"PATCH", inBatchAccount, "/certificates/sha1-{}", patchCertificate},
      {"DELETE", inBatchAccount, "/certificates/sha1-{}", deleteCertificate},
      {"POST", inBatchAccount, "/certificates/sha1-{}/cancelDelete", cancelCertificateDeletion},
  });
  return routes;
}

}  // namespace batchite::api::management
