#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "api/batch/listing.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/run_request.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Location;
using scheduler::OperatingSystem;
using SharedNode = std::shared_ptr<const scheduler::StartProcess>;

SharedNode descriptionOf(const scheduler::Node& node) {
  scheduler::StartProcess description{.directory = {node.disk->name, ""}};
  scheduler::describeNode(description, node);
  return std::make_shared<const scheduler::StartProcess>(std::move(description));
}

/// Where a request's paths start: in a task's directory, or at a node's root.
struct FileRoot {
  Location location;
  OperatingSystem os;
  std::string url;
  SharedNode node;
};

FileRoot taskRoot(const Call& call) {
  const scheduler::Task& task = call.task();
  return {scheduler::taskFiles(task), task.disk->os,
          call.base() + taskPath(task.job->id, task.spec.id) + "/files/",
          descriptionOf(*task.disk->node)};
}

FileRoot nodeRoot(const Call& call) {
  const scheduler::Node& node = call.node();
  scheduler::requireOnline(node);
  return {{node.disk->name, ""},
          node.disk->os,
          call.base() + nodePath(node.pool->id, node.id) + "/files/",
          descriptionOf(node)};
}

/// Takes either kind of slash. Empty if the path tries to climb, or cannot name a file.
std::optional<std::string> cleanPath(std::string_view path) {
  std::string clean;
  while (!path.empty()) {
    const std::string_view name = takePart(path, "/\\");
    if (name == ".." || name.find('\0') != std::string_view::npos) return std::nullopt;
    if (name.empty() || name == ".") continue;
    clean.append(clean.empty() ? "" : "/").append(name);
  }
  return clean;
}

struct NamedFile {
  Location location;
  std::string url;
  SharedNode node;
};

NamedFile namedFile(const Call& call, const FileRoot& root) {
  const std::optional<std::string> path = cleanPath(call.parameters.at(2));
  if (!path || path->empty()) throw BatchError(errors::fileNotFound);
  const std::string& directory = root.location.path;
  return {{root.location.disk, directory.empty() ? *path : directory + '/' + *path},
          root.url + percentEncode(*path, "/"),
          root.node};
}

std::string_view contentTypeOf(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> types{
      {{".txt", "text/plain"},
       {".csv", "text/csv"},
       {".json", "application/json"},
       {".xml", "text/xml"}}};
  for (const auto& [extension, type] : types) {
    if (name.ends_with(extension)) return type;
  }
  return "application/octet-stream";
}

std::string formatMode(unsigned mode) {
  return fmt::format("0o{:o}", mode);
}

struct ByteRange {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
};

std::optional<ByteRange> readByteRange(const Request& request) {
  const auto header = request.header("ocp-range");
  if (!header) return std::nullopt;
  constexpr std::string_view unit = "bytes=";
  const auto dash = header->find('-');
  if (startsWithNoCase(*header, unit) && dash != std::string_view::npos) {
    const auto first = parseNumber<std::uint64_t>(header->substr(unit.size(), dash - unit.size()));
    const auto last = dash + 1 == header->size()
                          ? ByteRange().last
                          : parseNumber<std::uint64_t>(header->substr(dash + 1));
    if (first && last && *first <= *last) return ByteRange{*first, *last};
  }
  throw BatchError(errors::invalidHeaderValue,
                   {{"HeaderName", "ocp-range"}, {"HeaderValue", std::string(*header)}});
}

Headers fileHeaders(const NamedFile& file, const FileInfo& info, OperatingSystem os) {
  return {{"Content-Type", std::string(contentTypeOf(file.location.path))},
          {"Last-Modified", formatHttpDate(info.modified)},
          {"ocp-batch-file-isdirectory", info.isDirectory ? "True" : "False"},
          {"ocp-batch-file-url", percentEncode(file.url)},
          os == OperatingSystem::windows ? Header{"ocp-creation-time", formatHttpDate(info.created)}
                                         : Header{"ocp-batch-file-mode", formatMode(info.mode)}};
}

/// For GET and HEAD.
template <FileRoot (*FindRoot)(const Call&)>
FileWork getFile(const Call& call) {
  const FileRoot root = FindRoot(call);
  const bool head = call.request.method == "HEAD";
  return [file = namedFile(call, root), os = root.os, request = call.request, head,
          range = head ? std::nullopt : readByteRange(call.request)](NodeFiles& files) {
    std::optional<OpenFile> opened =
        files.open(file.location, range ? range->first : 0, file.node.get());
    if (!opened) throw BatchError(errors::fileNotFound);
    const FileInfo& info = opened->info;
    checkConditions(request, info.modified, false);
    if (info.isDirectory && !head) throw invalidState("The path names a directory");
    if (range && range->first >= info.size) throw BatchError(errors::invalidRange);
    // A range is answered with 200 too: it is the only success that clients accept.
    return Response{
        .headers = fileHeaders(file, info, os),
        .stream = head ? nullptr : std::move(opened->content),
        .length = range ? std::min(range->last, info.size - 1) + 1 - range->first : info.size};
  };
}

template <FileRoot (*FindRoot)(const Call&)>
FileWork deleteFile(const Call& call) {
  return [file = namedFile(call, FindRoot(call)),
          recursive = call.queryFlag("recursive")](NodeFiles& files) {
    const Removal outcome = files.remove(file.location, recursive, file.node.get());
    if (outcome == Removal::notFound) throw BatchError(errors::fileNotFound);
    if (outcome == Removal::notEmpty) {
      throw invalidState("The directory is not empty, and recursive is not true");
    }
    if (outcome == Removal::refused) {
      throw invalidState(
          "batchite deletes nothing in fsmounts or outside the node's root; a task can");
    }
    return emptyAnswer(200);
  };
}

/// The one filter that files take is `startswith(name, '...')`.
std::string readNamePrefix(const Call& call) {
  const Filter filter = readFilter(call, {{"name", FilterKind::prefixOnly}});
  const Filter::Term* term = &filter.root();
  while (term->terms.size() == 1) term = &term->terms.front();
  if (!term->terms.empty()) throw call.invalidQuery("$filter", "Files take only one startswith");
  const auto& given = std::get<std::string>(term->literal);
  const auto nameStart = given.find_last_of("/\\") + 1;
  const std::optional<std::string> directory = cleanPath(given.substr(0, nameStart));
  if (!directory) throw call.invalidQuery("$filter", "The prefix cannot leave its directory");
  return *directory + (directory->empty() ? "" : "/") + given.substr(nameStart);
}

void writeFile(JsonWriter& json, const FileRoot& root, const FileInfo& info) {
  json.member("name", nativePath(info.name, root.os));
  json.member("url", root.url + percentEncode(info.name, "/"));
  json.member("isDirectory", info.isDirectory);
  if (info.isDirectory) return;
  const bool windows = root.os == OperatingSystem::windows;
  json.key("properties").beginObject();
  if (windows) json.member("creationTime", info.created);
  json.member("lastModified", info.modified).member("contentLength", std::to_string(info.size));
  json.member("contentType", contentTypeOf(info.name));
  if (!windows) json.member("fileMode", formatMode(info.mode));
  json.endObject();
}

template <FileRoot (*FindRoot)(const Call&)>
FileWork listFiles(const Call& call) {
  FileRoot root = FindRoot(call);
  Page page(call, "files");
  // Ask for one entry more than fits, to learn whether there is another page.
  FileListing listing{call.queryFlag("recursive"), readNamePrefix(call), page.after(),
                      page.room() + 1};
  return [root = std::move(root), page = std::move(page),
          listing = std::move(listing)](NodeFiles& files) mutable {
    const std::vector<FileInfo> found = files.list(root.location, listing, root.node.get());
    for (std::size_t index = 0; index < found.size(); ++index) {
      if (page.room() == 0) return page.finishBehind(found[index - 1].name);
      writeFile(page.addItem(), root, found[index]);
    }
    return page.finish();
  };
}

}  // namespace

std::span<const Route<Operation>> fileOperations() {
  // clang-format off
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"GET", "/jobs/{}/tasks/{}/files", {"File_ListFromTask", listFiles<taskRoot>}},
      {"GET", "/jobs/{}/tasks/{}/files/*", {"File_GetFromTask", getFile<taskRoot>}},
      {"HEAD", "/jobs/{}/tasks/{}/files/*", {"File_GetPropertiesFromTask", getFile<taskRoot>}},
      {"DELETE", "/jobs/{}/tasks/{}/files/*", {"File_DeleteFromTask", deleteFile<taskRoot>}},
      {"GET", "/pools/{}/nodes/{}/files", {"File_ListFromComputeNode", listFiles<nodeRoot>}},
      {"GET", "/pools/{}/nodes/{}/files/*", {"File_GetFromComputeNode", getFile<nodeRoot>}},
      {"HEAD", "/pools/{}/nodes/{}/files/*", {"File_GetPropertiesFromComputeNode", getFile<nodeRoot>}},
      {"DELETE", "/pools/{}/nodes/{}/files/*", {"File_DeleteFromComputeNode", deleteFile<nodeRoot>}},
  });
  // clang-format on
  return operations;
}

}  // namespace batchite::api::batch
