#include "hpc/process.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>
#include <pwd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

bool writeAll(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

}  // namespace

Variables environment() {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string name(takePart(value, "="));
    variables[name] = value;
  }
  return variables;
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::string userName() {
  const passwd* entry = getpwuid(getuid());
  return entry != nullptr ? entry->pw_name : std::to_string(getuid());
}

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string programPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

int watchSignals(const sigset_t& signals) {
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

std::optional<int> readSignal(int descriptor) {
  signalfd_siginfo signal{};
  if (read(descriptor, &signal, sizeof signal) <= 0) return std::nullopt;
  return static_cast<int>(signal.ssi_signo);
}

std::string readFile(const std::string& path, std::size_t mostBytes) try {
  return readFileOrInput(path, mostBytes);
} catch (const FileTooLarge&) {
  throw Refusal(
      fmt::format("{} has more than {} KiB", path == "-" ? "The input" : path, mostBytes / 1024));
} catch (const std::system_error& error) {
  const bool opened = path == "-" || error.code() == std::errc::is_a_directory;
  throw Refusal(fmt::format("Unable to {} file {}", opened ? "read" : "open", path));
}

bool writeOutput(std::string_view text) {
  return writeAll(stdout, text);
}

bool writeError(std::string_view text) {
  return writeAll(stderr, text);
}

void Voice::say(std::string_view lines, std::string_view label) const {
  while (!lines.empty()) {
    writeError(fmt::format("{}: {}{}\n", command, label, printable(takePart(lines, "\n"))));
  }
}

}  // namespace batchite::hpc
