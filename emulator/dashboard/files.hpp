#pragma once

#include <span>

#include "api/dashboard.hpp"

namespace batchite::emulator {

/// The page's files in this folder, as they were when the program was built.
std::span<const api::DashboardFile> dashboardFiles();

}  // namespace batchite::emulator
