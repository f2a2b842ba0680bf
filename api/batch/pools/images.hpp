#pragma once

#include <span>
#include <string_view>

namespace batchite::api::batch {

/// A marketplace image that Batch supports.
struct Image {
  std::string_view publisher;
  std::string_view offer;
  std::string_view sku;
  std::string_view nodeAgent;
  bool containers = false;
  bool generation2 = false;
  bool verified = true;
};

std::span<const Image> supportedImages();

/// Whether a `nodeAgentSKUId` is for Windows.
bool isWindowsAgent(std::string_view nodeAgent);

}  // namespace batchite::api::batch
