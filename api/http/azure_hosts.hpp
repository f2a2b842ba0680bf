#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace batchite::api {

// The names of Azure's that the emulator answers for under `intercept`.

inline constexpr std::string_view batchDomain = "batch.azure.com";
inline constexpr std::array<std::string_view, 5> azureServiceHosts{
    "management.azure.com", "management.core.windows.net", "login.microsoftonline.com",
    "login.microsoft.com", "login.windows.net"};

/// The `NAME` of `NAME.REGION.batch.azure.com`. A port may follow.
std::optional<std::string_view> accountOfAzureHost(std::string_view host);
/// That, or one of `azureServiceHosts`. A port may follow.
bool isAzureHost(std::string_view host);

}  // namespace batchite::api
