#include "api/batch/routes.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "api/batch/operations.hpp"

namespace batchite::api::batch {
namespace {

bool matchSegment(std::string_view pattern, std::string_view segment,
                  std::vector<std::string>& parameters) {
  const auto hole = pattern.find("{}");
  if (hole == std::string_view::npos) return equalNoCase(pattern, segment);
  const std::string_view suffix = pattern.substr(hole + 2);
  if (segment.size() <= hole + suffix.size() ||
      !startsWithNoCase(segment, pattern.substr(0, hole)) || !segment.ends_with(suffix)) {
    return false;
  }
  parameters.emplace_back(segment.substr(hole, segment.size() - hole - suffix.size()));
  return true;
}

bool matchPath(std::string_view pattern, std::span<const std::string> segments,
               std::vector<std::string>& parameters) {
  parameters.clear();
  for (; !pattern.empty() && !segments.empty(); segments = segments.subspan(1)) {
    if (pattern == "/*") {
      std::string& rest = parameters.emplace_back();
      for (const std::string& segment : segments) rest += '/' + segment;
      return true;
    }
    const std::string_view part = pattern.substr(1, pattern.find('/', 1) - 1);
    if (!matchSegment(part, segments.front(), parameters)) return false;
    pattern.remove_prefix(part.size() + 1);
  }
  return pattern.empty() && segments.empty();
}

const Operation* findOperation(Call& call, bool anyMethod) {
  for (const auto group :
       {taskOperations, jobOperations, fileOperations, poolOperations, nodeOperations,
        scheduleOperations, accountOperations, certificateOperations}) {
    for (const Operation& operation : group()) {
      if ((anyMethod || operation.method == call.request.method) &&
          operation.versions.include(call.version) &&
          matchPath(operation.path, call.target.segments, call.parameters)) {
        return &operation;
      }
    }
  }
  return nullptr;
}

Version readVersion(const Call& call) {
  const auto text = call.query("api-version");
  if (!text) {
    throw BatchError(errors::missingRequiredQueryParameter,
                     NameValues{{"QueryParameterName", "api-version"}});
  }
  const Version version = parseVersion(*text);
  if (version == later) {
    call.host.warnOnce("api-version " + std::string(*text) +
                       " is newer than batchite: it is served as the newest known, and properties "
                       "that are not known are echoed");
  }
  return version;
}

FileWork answeringErrors(FileWork work, const Exchange& exchange) {
  return [work = std::move(work), exchange](NodeFiles& files) {
    try {
      return work(files);
    } catch (const BatchError& error) {
      return errorResponse(error, exchange);
    } catch (const std::system_error& error) {
      return errorResponse(BatchError(errors::ioError, error.code().message()), exchange);
    }
  };
}

}  // namespace

void handle(Call call, const Reply& reply) {
  call.version = readVersion(call);
  const Operation* operation = findOperation(call, false);
  if (operation == nullptr) {
    throw BatchError(findOperation(call, true) != nullptr ? errors::unsupportedHttpVerb
                                                          : errors::invalidUri);
  }
  call.operation = operation->name;
  if (const auto* handler = std::get_if<0>(&operation->handler)) {
    reply((*handler)(call));
  } else {
    call.host.withFiles(answeringErrors(std::get<1>(operation->handler)(call), call.exchange),
                        reply);
  }
}

}  // namespace batchite::api::batch
