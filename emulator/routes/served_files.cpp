#include "emulator/routes/served_files.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/http/message.hpp"
#include "base/printable.hpp"
#include "base/time.hpp"
#include "base/url.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {
namespace {

/// A regular file or a folder, open for reading.
struct ServedEntry {
  Descriptor file;
  struct stat status{};

  [[nodiscard]] bool isFolder() const { return S_ISDIR(status.st_mode); }
};

/// Nothing if the file lies outside `root`. The check is on the opened file, so no link can get
/// around it.
std::optional<ServedEntry> openWithin(const std::string& root, const std::string& path) {
  if (path.find('\0') != std::string::npos) return std::nullopt;
  const Descriptor handle(::open(path.c_str(), handleOnly | O_CLOEXEC));
  ServedEntry entry;
  if (!handle || ::fstat(handle.get(), &entry.status) != 0) return std::nullopt;
  std::error_code unknown;
  const std::string real = std::filesystem::read_symlink(pathTo(handle), unknown);
  const bool isWithin = real == root || real.starts_with(root == "/" ? root : root + '/');
  if (!isWithin || (!entry.isFolder() && !S_ISREG(entry.status.st_mode))) return std::nullopt;
  entry.file = Descriptor(::open(pathTo(handle).c_str(), O_RDONLY | O_CLOEXEC));
  return entry.file ? std::optional(std::move(entry)) : std::nullopt;
}

HttpAnswer answerWithText(const HttpCall& call, HttpAnswer head, std::string_view body) {
  head.headers.push_back({"Content-Length", std::to_string(body.size())});
  if (call.onHead) call.onHead(head);
  if (call.onBody && call.method != "HEAD" && !body.empty()) call.onBody(body);
  return head;
}

std::string mediaTypeOf(std::string_view path) {
  static constexpr auto types =
      std::to_array<std::pair<std::string_view, std::string_view>>({{".html", "text/html"},
                                                                    {".json", "application/json"},
                                                                    {".txt", "text/plain"},
                                                                    {".xml", "application/xml"}});
  for (const auto& [ending, type] : types) {
    if (path.ends_with(ending)) return std::string(type);
  }
  return "application/octet-stream";
}

/// From `first` up to, but without, `end`.
struct ServedRange {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

/// Nothing for the whole file, which HTTP allows in answer to any `Range`.
std::optional<ServedRange> wantedRange(const HttpCall& call, std::uint64_t size,
                                       std::string_view modified) {
  std::string_view text = api::findNoCase(call.headers, "Range").value_or("");
  if (takePart(text, "=") != "bytes" || text.find('-') == std::string_view::npos ||
      api::findNoCase(call.headers, "If-Range").value_or(modified) != modified) {
    return std::nullopt;
  }
  const std::string_view start = takePart(text, "-");
  const auto first = parseNumber<std::uint64_t>(start);
  const auto last = parseNumber<std::uint64_t>(text);
  if (start.empty() && last) return ServedRange{size - std::min(*last, size), size};
  if (first && text.empty()) return ServedRange{*first, size};
  if (!first || !last || *last < *first) return std::nullopt;
  return ServedRange{*first, *last < size ? *last + 1 : size};
}

void streamRange(const Descriptor& file, ServedRange range, const HttpCall& call,
                 const std::stop_token& stop) {
  std::vector<char> piece(64UL * 1024);
  while (range.first < range.end) {
    if (stop.stop_requested()) throw std::runtime_error("The transfer was cancelled");
    const ssize_t count = ::pread(file.get(), piece.data(),
                                  std::min<std::uint64_t>(piece.size(), range.end - range.first),
                                  static_cast<off_t>(range.first));
    if (count < 0) throwSystemError("read", "a route's file");
    if (count == 0) throw std::runtime_error("A route's file shrank while it was being sent");
    call.onBody({piece.data(), static_cast<std::size_t>(count)});
    range.first += static_cast<std::uint64_t>(count);
  }
}

HttpAnswer answerWithFile(const ServedEntry& entry, std::string_view path, const HttpCall& call,
                          const std::stop_token& stop) {
  const auto size = static_cast<std::uint64_t>(entry.status.st_size);
  const std::string modified = formatHttpDate(Time(std::chrono::seconds(entry.status.st_mtime)));
  HttpAnswer head{200,
                  "OK",
                  {{"Content-Type", mediaTypeOf(path)},
                   {"Last-Modified", modified},
                   {"Accept-Ranges", "bytes"}}};
  ServedRange range{0, size};
  if (const auto wanted = wantedRange(call, size, modified)) {
    range = *wanted;
    if (range.first >= range.end) {
      return answerWithText(
          call,
          {416, "Range Not Satisfiable", {{"Content-Range", fmt::format("bytes */{}", size)}}}, "");
    }
    head.status = 206;
    head.reason = "Partial Content";
    head.headers.push_back(
        {"Content-Range", fmt::format("bytes {}-{}/{}", range.first, range.end - 1, size)});
  }
  head.headers.push_back({"Content-Length", std::to_string(range.end - range.first)});
  if (call.onHead) call.onHead(head);
  if (call.onBody && call.method != "HEAD") streamRange(entry.file, range, call, stop);
  return head;
}

/// In the form that pip reads as an index.
std::string listingOf(const std::string& root, const std::string& folder) {
  std::set<std::string> links;
  std::error_code unlisted;
  for (const auto& child : std::filesystem::directory_iterator(folder, unlisted)) {
    if (const auto entry = openWithin(root, child.path()))
      links.insert(percentEncode(child.path().filename().string(), "+!") +
                   (entry->isFolder() ? "/" : ""));
  }
  std::string page = "<!DOCTYPE html>\n<html><body>\n";
  for (const std::string& link : links) page += fmt::format("<a href=\"{0}\">{0}</a><br>\n", link);
  return page + "</body></html>\n";
}

}  // namespace

HttpAnswer serveLocally(const Route& route, const WebAddress& address, const HttpCall& call,
                        const std::stop_token& stop) {
  if (call.method != "GET" && call.method != "HEAD") {
    return answerWithText(
        call, {405, "batchite only reads a route's files", {{"Allow", "GET, HEAD"}}}, "");
  }
  std::string path = route.target;
  if (route.kind == Route::Kind::folder) {
    for (std::size_t at = route.from.segments.size(); at < address.segments.size(); ++at)
      path += '/' + address.segments[at];
  }
  const auto entry = openWithin(route.target, path);
  if (!entry) return refuseCall(call, 404, "batchite has no such file on the route " + route.name);
  if (!entry->isFolder()) return answerWithFile(*entry, path, call, stop);

  // The links in a folder's page start at its last slash.
  if (!address.path.empty() && !address.path.ends_with('/')) {
    const std::string location = address.origin() + address.path + '/' + address.query;
    return answerWithText(call, {301, "Moved Permanently", {{"Location", location}}}, "");
  }
  const auto index = openWithin(route.target, path + "/index.html");
  if (index && !index->isFolder()) return answerWithFile(*index, "index.html", call, stop);
  return answerWithText(call, {200, "OK", {{"Content-Type", "text/html"}}},
                        listingOf(route.target, path));
}

HttpAnswer refuseCall(const HttpCall& call, int status, const std::string& reason) {
  return answerWithText(call, {status, printable(reason), {{"Content-Type", "text/plain"}}},
                        reason + ".\n");
}

}  // namespace batchite::emulator
