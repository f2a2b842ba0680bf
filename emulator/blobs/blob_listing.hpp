#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace batchite::emulator {

/// One answer to List Blobs.
struct BlobPage {
  std::vector<std::string> names;  ///< That of a folder ends in a slash.
  std::string nextMarker;          ///< Empty on the last page.
};

/// Throws `std::runtime_error` if it is not one.
BlobPage parseBlobPage(std::string_view xml);

}  // namespace batchite::emulator
