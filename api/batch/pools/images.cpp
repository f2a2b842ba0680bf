#include "api/batch/pools/images.hpp"

#include <array>

#include "base/text.hpp"

namespace batchite::api::batch {
namespace {

constexpr std::string_view el8 = "batch.node.el 8";
constexpr std::string_view el9 = "batch.node.el 9";
constexpr std::string_view ubuntu18 = "batch.node.ubuntu 18.04";
constexpr std::string_view ubuntu20 = "batch.node.ubuntu 20.04";
constexpr std::string_view ubuntu22 = "batch.node.ubuntu 22.04";
constexpr std::string_view ubuntu24 = "batch.node.ubuntu 24.04";
constexpr std::string_view mariner = "batch.node.mariner 2.0";
constexpr std::string_view windowsAgent = "batch.node.windows amd64";

// The images in common use, with the older ones that samples still look up.
// clang-format off
constexpr auto images = std::to_array<Image>({
    {"almalinux", "almalinux-hpc", "8-hpc-gen2", el8, true, true, false},
    {"almalinux", "almalinux-x86_64", "8-gen1", el8},
    {"almalinux", "almalinux-x86_64", "8-gen2", el8, false, true},
    {"almalinux", "almalinux-x86_64", "9-gen1", el9},
    {"almalinux", "almalinux-x86_64", "9-gen2", el9, false, true},
    {"canonical", "0001-com-ubuntu-server-focal", "20_04-lts", ubuntu20},
    {"canonical", "0001-com-ubuntu-server-focal", "20_04-lts-gen2", ubuntu20, false, true},
    {"canonical", "0001-com-ubuntu-server-jammy", "22_04-lts", ubuntu22},
    {"canonical", "0001-com-ubuntu-server-jammy", "22_04-lts-gen2", ubuntu22, false, true},
    {"canonical", "ubuntu-24_04-lts", "server", ubuntu24, false, true},
    {"canonical", "ubuntu-24_04-lts", "server-gen1", ubuntu24},
    {"canonical", "ubuntuserver", "18.04-lts", ubuntu18},
    {"microsoft-azure-batch", "ubuntu-server-container", "20-04-lts", ubuntu20, true},
    {"microsoft-azure-batch", "ubuntu-server-container-rdma", "20-04-lts", ubuntu20, true},
    {"microsoft-dsvm", "dsvm-win-2019", "winserver-2019", windowsAgent, true, false, false},
    {"microsoft-dsvm", "ubuntu-hpc", "2004", ubuntu20, true, true},
    {"microsoft-dsvm", "ubuntu-hpc", "2204", ubuntu22, true, true},
    {"microsoft-dsvm", "ubuntu-hpc", "2404", ubuntu24, true, true},
    {"microsoftcblmariner", "cbl-mariner", "cbl-mariner-2", mariner},
    {"microsoftcblmariner", "cbl-mariner", "cbl-mariner-2-gen2", mariner, false, true},
    {"microsoftwindowsserver", "windowsserver", "2016-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2016-datacenter-smalldisk", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter-core", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter-smalldisk", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-core", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-g2", windowsAgent, false, true},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-smalldisk", windowsAgent},
});
// clang-format on

}  // namespace

std::span<const Image> supportedImages() {
  return images;
}

bool isWindowsAgent(std::string_view nodeAgent) {
  return startsWithNoCase(nodeAgent, "batch.node.windows");
}

}  // namespace batchite::api::batch
