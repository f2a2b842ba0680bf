#pragma once

#include <string>

#include "api/batch/model/value.hpp"
#include "api/ports/host.hpp"

namespace batchite::api::batch {

struct CertificateSpec {
  std::string thumbprint;
  std::string publicData;  ///< In base64.
};

CertificateSpec readCertificate(Host& host, const Value& body);

}  // namespace batchite::api::batch
