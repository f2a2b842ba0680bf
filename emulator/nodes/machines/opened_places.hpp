#pragma once

#include <string>
#include <vector>

#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/platform/file_view.hpp"

namespace batchite::emulator {

/// The topmost files and folders, by their paths on the node, that `admin` has let this user write,
/// by `chmod`, `chown` or a mount. Of `othersDirectories`, each and its `wd` are looked at.
std::vector<std::string> placesOpenedTo(unsigned user, const MachineFolder& folder,
                                        const FileView& files,
                                        const std::vector<std::string>& othersDirectories);

}  // namespace batchite::emulator
