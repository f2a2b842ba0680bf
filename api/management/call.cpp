#include "api/management/call.hpp"

#include <fmt/format.h>

namespace batchite::api::management {

std::optional<std::string_view> Call::query(std::string_view name) const {
  const auto value = findNoCase(target.query, name);
  return value && !value->empty() ? value : std::nullopt;
}

std::string Call::apiVersion() const {
  return std::string(query("api-version").value_or(""));
}

std::string Call::urlOf(std::string_view path) const {
  return exchange.base + percentEncode(path, "/") + "?api-version=" + percentEncode(apiVersion());
}

std::string Call::subscriptionId() const {
  return "/subscriptions/" + parameters.at(0);
}

ArmError resourceNotFound(const Call& call, std::string_view type) {
  return {404, "ResourceNotFound",
          fmt::format("The Resource '{}/{}' under resource group '{}' was not found. For more "
                      "details please go to https://aka.ms/ARMResourceNotFoundFix",
                      type, call.parameters.at(2), call.parameters.at(1))};
}

}  // namespace batchite::api::management
