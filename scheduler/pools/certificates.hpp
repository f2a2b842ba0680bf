#pragma once

#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

void addCertificate(Account& account, const std::string& thumbprint, std::string publicData);
/// Ends in `deletefailed` if a pool still refers to the certificate.
void deleteCertificate(Account& account, Certificate& certificate);
void cancelCertificateDeletion(Account& account, Certificate& certificate);

// For the rest of the scheduler:

void finishCertificateDeletion(Account& account, Certificate& certificate);

}  // namespace batchite::scheduler
