#include "emulator/cli/user_files.hpp"

#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "api/auth/shared_key.hpp"
#include "base/io/text_file.hpp"
#include "base/text.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::cli {
namespace {

namespace fs = std::filesystem;

fs::path configFolder() {
  const auto pathIn = [](const char* variable) {
    const char* value = std::getenv(variable);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path xdg = pathIn("XDG_CONFIG_HOME"); xdg.is_absolute()) return xdg / "batchite";
  if (const fs::path home = pathIn("HOME"); home.is_absolute()) return home / ".config/batchite";
  throw std::runtime_error("neither XDG_CONFIG_HOME nor HOME names a folder");
}

fs::path recordPath(int port) {
  return configFolder() / fmt::format("port-{}.json", port);
}

void makePrivateFolder(const fs::path& path) {
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throw std::system_error(error, "cannot make " + path.string());
}

/// Writes a locked file of mode 0600 under a temporary name, then has `publish` (`link` or
/// `rename`) give it the name `path`. Null if `link` found that name taken.
StdioFile publishFile(const fs::path& path, std::string_view text,
                      int (*publish)(const char*, const char*)) {
  makePrivateFolder(path.parent_path());
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  StdioFile file(descriptor < 0 ? nullptr : fdopen(descriptor, "w"));
  const bool published =
      file && std::fwrite(text.data(), 1, text.size(), file.get()) == text.size() &&
      std::fflush(file.get()) == 0 && tryToLock(descriptor, emulator::FileLock::sole) &&
      publish(draft.c_str(), path.c_str()) == 0;
  const int cause = errno;
  if (descriptor >= 0) unlink(draft.c_str());
  if (published) return file;
  if (cause == EEXIST) return nullptr;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

std::string savedKey() {
  const fs::path path = configFolder() / "key";
  // Of several servers that start at once, one gets to make the file and all read it.
  if (!fs::exists(path)) publishFile(path, api::randomKey() + '\n', link);
  try {
    std::string key(trimmed(readTextFile(path)));
    [[maybe_unused]] const api::SharedKey usable("", key);
    return key;
  } catch (const std::invalid_argument&) {
    throw std::invalid_argument(path.string() + " does not hold a key; delete it to get a new one");
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot read " + path.string());
  }
}

fs::path savedTlsFolder() {
  fs::path path = configFolder() / "tls";
  makePrivateFolder(path.parent_path());
  makePrivateFolder(path);
  if (access(path.c_str(), W_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to " + path.string());
  }
  return path;
}

ServingRecord::ServingRecord(int port, std::string_view text)
    : path_(recordPath(port)), file_(publishFile(path_, text, std::rename)) {}

ServingRecord::~ServingRecord() {
  unlink(path_.c_str());
}

std::optional<std::string> ServingRecord::find(int port) {
  const StdioFile file(std::fopen(recordPath(port).c_str(), "re"));
  if (!file || tryToLock(fileno(file.get()), emulator::FileLock::shared)) return std::nullopt;
  return readToEnd(file.get());
}

}  // namespace batchite::cli
