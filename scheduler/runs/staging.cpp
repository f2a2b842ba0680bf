#include "scheduler/runs/staging.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include <fmt/core.h>

namespace batchite::scheduler {
namespace {

struct TransferErrorText {
  const char* code;
  const char* message;
  bool serverError = false;
};

/// In the order of `TransferFault`.
// clang-format off
constexpr auto transferErrorTexts = std::to_array<TransferErrorText>({
    {"BlobNotFound", "One of the specified Azure Blob(s) is not found"},
    {"BlobAccessDenied", "Access for one of the specified Azure Blob(s) is denied"},
    {"ResourceContainerNotFound", "One of the specified Azure Blob container(s) is not found"},
    {"ResourceContainerAccessDenied", "Access for one of the specified Azure Blob container(s) is denied"},
    {"BlobDownloadTimedOut", "Download of one of the specified Azure Blob(s) timed out", true},
    {"BlobDownloadMiscError", "Miscellaneous error encountered while downloading one of the specified Azure Blob(s)", true},
    {"ResourceDirectoryCreateFailed", "Failed to create the directory for one of the resource files", true},
    {"ResourceFileCreateFailed", "Failed to create one of the resource files", true},
    {"ResourceFileWriteFailed", "Failed to write one of the resource files", true},
    {"DiskFull", "There is not enough disk space on the node", true},
    {"ApplicationPackageError", "One or more application packages could not be installed"},
    {"MountConfigurationError", "An error was encountered when mounting a file system"},
    {"FileUploadContainerNotFound", "One of the specified Azure container(s) was not found while attempting to upload an output file"},
    {"FileUploadAccessDenied", "Access for one of the specified Azure container(s) was denied while attempting to upload an output file"},
    {"FileUploadMiscError", "A miscellaneous error was encountered while uploading one of the output files"},
});
// clang-format on
static_assert(transferErrorTexts.size() ==
              static_cast<std::size_t>(TransferFault::uploadFailed) + 1);

}  // namespace

std::optional<Package> findPackage(const Account& account, const PackageReference& reference) {
  const auto found = account.applications.find(reference.application);
  if (found == account.applications.end()) return std::nullopt;
  const Application& application = found->second;
  const bool asDefault = reference.version.empty();
  const std::string& wanted = asDefault ? application.defaultVersion : reference.version;
  const auto version = std::ranges::find_if(
      application.versions, [&](const std::string& active) { return equalNoCase(active, wanted); });
  if (version == application.versions.end()) return std::nullopt;

  // Neither an id nor a version can hold a plus sign.
  std::string folder = lower(fmt::format("applications/{}+{}", application.id, *version));
  if (const auto stamp = application.activations.find(*version);
      stamp != application.activations.end()) {
    folder += fmt::format("+{:x}", stamp->second.time_since_epoch().count());
  }
  return Package{application.id, *version, asDefault, std::move(folder)};
}

std::vector<Package> findPackages(const Account& account,
                                  const std::vector<PackageReference>& references) {
  std::vector<Package> packages;
  for (const PackageReference& reference : references) {
    if (auto package = findPackage(account, reference)) packages.push_back(std::move(*package));
  }
  return packages;
}

std::optional<Problem> missingPackage(const Account& account,
                                      const std::vector<PackageReference>& references) {
  for (const PackageReference& reference : references) {
    if (findPackage(account, reference)) continue;
    return transferProblem(
        {TransferFault::packageFailed,
         {{"ApplicationId", reference.application}, {"Version", reference.version}},
         "The specified application package does not exist."});
  }
  return std::nullopt;
}

Problem transferProblem(const TransferFailure& failure) {
  const TransferErrorText& text = transferErrorTexts.at(static_cast<std::size_t>(failure.fault));
  Problem problem{text.code, text.message, failure.details, text.serverError};
  // Azure's details for these two are known, and hold no message.
  if (failure.fault != TransferFault::blobNotFound && failure.fault != TransferFault::blobDenied) {
    problem.details.push_back({"Message", failure.reason});
  }
  return problem;
}

}  // namespace batchite::scheduler
