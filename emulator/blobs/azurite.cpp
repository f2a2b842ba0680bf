#include "emulator/blobs/azurite.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <thread>

#include <fmt/core.h>

#include "api/auth/shared_key.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::seconds azuritePatience(120);

Launch planAzurite(const StorageAccount& account, const std::string& folder) {
  const char* path = std::getenv("PATH");
  Launch plan{
      .run = 1,
      .workingDirectory = folder,
      .outputFile = folder + "/log.txt",
      .errorFile = folder + "/log.txt",
      .arguments = {"azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", "0", "--location",
                    folder, "--silent", "--disableTelemetry", "--skipApiVersionCheck"},
      .variables = {{"PATH", fmt::format("{}:node_modules/.bin", path ? path : "/usr/bin")},
                    {"AZURITE_ACCOUNTS", account.name + ':' + account.key}}};
  // Version managers' stand-ins for `node` look there.
  if (const char* home = std::getenv("HOME")) plan.variables["HOME"] = home;
  try {
    plan.program = findProgram("azurite-blob", plan.variables, std::filesystem::current_path());
  } catch (const LaunchError&) {
    throw std::runtime_error(
        "azurite: azurite-blob is neither on PATH nor in node_modules/.bin; "
        "`npm install -g azurite` installs it");
  }
  return plan;
}

std::optional<std::string> announcedUrl(std::string_view log) {
  constexpr std::string_view phrase = "listens on ";
  const std::size_t start = log.find(phrase);
  const std::size_t end = log.find('\n', start);
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(log.substr(0, end).substr(start + phrase.size()));
}

}  // namespace

Azurite::Azurite(const std::string& accountName)
    : account_{accountName, api::randomKey()},
      supervisor_(folder_.path(),
                  [this](const scheduler::ProcessEnded& /*end*/) { ended_ = true; }) {
  const Launch plan = planAzurite(account_, folder_.path());
  if (!supervisor_.launch(plan)) ended_ = true;
  const auto deadline = std::chrono::steady_clock::now() + azuritePatience;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    const bool ended = ended_;
    std::string log = readIfPossible(plan.outputFile);
    if (ended || std::chrono::steady_clock::now() > deadline) {
      std::ranges::replace(log, '\n', ' ');
      throw std::runtime_error(
          fmt::format("azurite: {} did not start: {}", plan.program, log.substr(0, 500)));
    }
    if (const auto url = announcedUrl(log)) {
      account_.endpoint = *url + '/' + accountName;
      return;
    }
  }
}

}  // namespace batchite::emulator
