#include "api/batch/routes.hpp"

#include <array>
#include <system_error>
#include <utility>

#include "api/path_pattern.hpp"

namespace batchite::api::batch {
namespace {

constexpr std::array operationGroups{taskOperations,    jobOperations,        fileOperations,
                                     poolOperations,    nodeOperations,       scheduleOperations,
                                     accountOperations, certificateOperations};

const Operation* findOperation(Call& call, bool anyMethod) {
  for (const auto group : operationGroups) {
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
    } catch (const std::exception& bug) {
      return errorResponse(BatchError(errors::internalError, bug.what()), exchange);
    }
  };
}

}  // namespace

const Operation& route(Call& call) {
  call.version = readVersion(call);
  const Operation* operation = findOperation(call, false);
  if (operation == nullptr) {
    throw BatchError(findOperation(call, true) != nullptr ? errors::unsupportedHttpVerb
                                                          : errors::invalidUri);
  }
  call.operation = operation->name;
  return *operation;
}

void run(const Operation& operation, const Call& call, const Reply& reply) {
  try {
    if (const auto* handler = std::get_if<0>(&operation.handler)) {
      reply((*handler)(call));
    } else {
      call.host.withFiles(answeringErrors(std::get<1>(operation.handler)(call), call.exchange),
                          reply);
    }
  } catch (const BatchError& error) {
    reply(errorResponse(error, call.exchange));
  }
}

std::vector<std::string_view> operationNames() {
  std::vector<std::string_view> names;
  for (const auto group : operationGroups) {
    for (const Operation& operation : group()) names.push_back(operation.name);
  }
  return names;
}

}  // namespace batchite::api::batch
