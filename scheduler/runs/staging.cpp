#include "scheduler/runs/staging.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <utility>

#include <fmt/core.h>

namespace batchite::scheduler {
namespace {

constexpr const char* downloadTimedOutCode = "ResourceDownloadTimedOut";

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
    {downloadTimedOutCode, "Download of one of the specified resource files timed out", true},
    {"BlobDownloadMiscError", "Miscellaneous error encountered while downloading one of the specified Azure Blob(s)", true},
    {"ResourceDirectoryCreateFailed", "Failed to create the directory for one of the resource files", true},
    {"ResourceFileCreateFailed", "Failed to create one of the resource files", true},
    {"ResourceFileWriteFailed", "Failed to write one of the resource files", true},
    {"DiskFull", "There is not enough disk space on the node", true},
    {"ApplicationPackageError", "One or more application packages could not be installed"},
    {"MountConfigurationError", "An error was encountered while configuring specified mount(s)"},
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

  // A package from the options has no activation date, so it gets one from the length of its id.
  // That keeps version 2 of `a1` apart from version 12 of `a`.
  const auto activation = application.activations.find(*version);
  std::string date = formatTime(activation != application.activations.end()
                                    ? activation->second
                                    : Time(std::chrono::minutes(application.id.size())));
  date.resize(date.rfind(':'));
  std::ranges::replace_if(date, [](char letter) { return letter == 'T' || letter == ':'; }, '-');
  return Package{application.id, *version, asDefault,
                 lower(fmt::format("applications/{}{}{}", application.id, *version, date))};
}

void dateActivations(Account& account, Application& application) {
  const ById<Time>& before = account.applications[application.id].activations;
  for (auto& [version, date] : application.activations) {
    if (const auto old = before.find(version); old != before.end() && old->second == date) continue;
    Time& latest = account.packageDates[application.id + version];
    date = latest = std::max<Time>(std::chrono::floor<std::chrono::minutes>(date),
                                   latest + std::chrono::minutes(1));
  }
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
  Problem problem{text.code, text.message, failure.details,
                  text.serverError || failure.isEmulators};
  // Azure's details for these two are known, and hold no message.
  if (failure.fault != TransferFault::blobNotFound && failure.fault != TransferFault::blobDenied) {
    problem.details.push_back({"Message", failure.reason});
  }
  return problem;
}

bool isRetriableTransfer(const Problem* failure) {
  return failure != nullptr && failure->code == downloadTimedOutCode;
}

}  // namespace batchite::scheduler
