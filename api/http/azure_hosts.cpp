#include "api/http/azure_hosts.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace batchite::api {
namespace {

std::string_view withoutPort(std::string_view host) {
  return host.substr(0, host.rfind(':'));
}

bool isLabel(std::string_view label) {
  return label.size() < 64 && isSpeltWith(label, "-");
}

}  // namespace

std::optional<std::string_view> accountOfAzureHost(std::string_view host) {
  host = withoutPort(host);
  const auto nameEnd = host.find('.');
  const auto regionEnd = host.find('.', nameEnd + 1);
  if (regionEnd == std::string_view::npos ||
      !equalNoCase(host.substr(regionEnd + 1), batchDomain) || !isLabel(host.substr(0, nameEnd)) ||
      !isLabel(host.substr(nameEnd + 1, regionEnd - nameEnd - 1))) {
    return std::nullopt;
  }
  return host.substr(0, nameEnd);
}

bool isAzureHost(std::string_view host) {
  return accountOfAzureHost(host) ||
         std::ranges::any_of(azureServiceHosts, [&](std::string_view own) {
           return equalNoCase(own, withoutPort(host));
         });
}

}  // namespace batchite::api
