#include "emulator/nodes/transfers/uploads.hpp"

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "emulator/blobs/blob_urls.hpp"
#include "emulator/blobs/storage_client.hpp"
#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/transfers/file_pattern.hpp"
#include "emulator/nodes/transfers/local_files.hpp"

namespace batchite::emulator {
namespace {

std::string withWindowsVariables(std::string_view text, const Environment& variables) {
  const ById<std::string> anyCase(variables.begin(), variables.end());
  std::string expanded;
  while (!text.empty()) {
    const std::size_t end = text.front() == '%' ? text.find('%', 1) : std::string_view::npos;
    const auto found =
        end != std::string_view::npos ? anyCase.find(text.substr(1, end - 1)) : anyCase.end();
    expanded += found != anyCase.end() ? found->second : text.substr(0, 1);
    text.remove_prefix(found != anyCase.end() ? end + 1 : 1);
  }
  return expanded;
}

std::string expandPattern(const TransferContext& context, const std::string& written,
                          const Environment& variables) {
  if (written.find('\0') != std::string::npos) throw std::runtime_error("The pattern holds a NUL");
  return context.withNodeRoot(context.run.os == scheduler::OperatingSystem::windows
                                  ? context.withSlashes(withWindowsVariables(written, variables))
                                  : expandVariables(written, variables));
}

void uploadLocalFile(TransferContext& context, const std::string& path, const std::string& url,
                     const NameValues& headers) {
  const Descriptor file = context.files.open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file) throwSystemError("open", path);
  // If the run has not been stopped by now, the file that was opened is its own and not a later
  // attempt's.
  throwIfStopped(context.stop);
  requireNodeFiles(context, TransferFault::uploadFailed);
  HttpCall content{.headers = headers};
  setBodyFromFile(content, file, describeFile(file, "").value().size, path);
  uploadBlob(context.http, url, content);
}

void uploadMatches(TransferContext& context, const scheduler::OutputFile& output,
                   const std::string& pattern, std::string& log) {
  const bool pathIsName = !output.path.empty() && !hasWildcards(pattern);
  bool matched = false;
  const auto upload = [&](const std::string& path, const std::string& name) {
    matched = true;
    describingFailure(TransferFault::uploadFailed, {{"FilePath", path}}, [&] {
      // Storage reads a backslash as a slash.
      std::string wanted = pathIsName ? output.path : output.path + '/' + name;
      std::ranges::replace(wanted, '\\', '/');
      const std::string blob = fmt::format("{}", fmt::join(confinedPath(wanted), "/"));
      const std::string url = context.resolve(withBlobName(output.containerUrl, blob),
                                              output.identity, TransferFault::uploadDenied);
      uploadLocalFile(context, path, url, output.headers);
      log += fmt::format("Uploaded {} as {}\n", path, blob);
    });
  };
  forEachMatch(context.files, context.taskDirectory() + "/wd", pattern, upload);
  if (matched) return;
  requireNodeFiles(context, TransferFault::uploadFailed);
  log += fmt::format("No file matches {}\n", pattern);
}

void leaveUploadLog(const TransferContext& context, const char* name, std::string_view text) {
  try {
    const Disk folder = openConfined(context.diskPath, context.run.directory.path, context.stop);
    appendToFile(createFile(placeEntry(folder, {name}), filePermissions), name, text);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the outputs are safe.
  }
}

}  // namespace

void uploadOutputFiles(TransferContext& context, const Environment& variables, int exitCode) {
  std::string log;
  std::string errorLog;
  std::exception_ptr firstFailure;
  for (const scheduler::OutputFile& output : context.run.outputFiles) {
    if (!isDue(output, exitCode)) continue;
    try {
      describingFailure(TransferFault::uploadFailed, {{"FilePattern", output.pattern}}, [&] {
        uploadMatches(context, output, expandPattern(context, output.pattern, variables), log);
      });
    } catch (const TransferError& error) {
      errorLog += fmt::format("{}: {}\n", error.details.front().value, error.what());
      if (!firstFailure) firstFailure = std::current_exception();
    }
  }
  leaveUploadLog(context, "fileuploadout.txt", log);
  leaveUploadLog(context, "fileuploaderr.txt", errorLog);
  if (firstFailure) std::rethrow_exception(firstFailure);
}

}  // namespace batchite::emulator
