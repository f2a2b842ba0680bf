#include "api/batch/pools/images.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace batchite::api::batch {
namespace {

using enum Image::Machine;
using scheduler::dateOf;
using scheduler::EndOfLife;

constexpr std::string_view agentPrefix = "batch.node.";
constexpr std::string_view el8 = "batch.node.el 8";
constexpr std::string_view el9 = "batch.node.el 9";
constexpr std::string_view ubuntu18 = "batch.node.ubuntu 18.04";
constexpr std::string_view ubuntu20 = "batch.node.ubuntu 20.04";
constexpr std::string_view ubuntu22 = "batch.node.ubuntu 22.04";
constexpr std::string_view ubuntu24 = "batch.node.ubuntu 24.04";
constexpr std::string_view mariner = "batch.node.mariner 2.0";
constexpr std::string_view windowsAgent = "batch.node.windows amd64";

constexpr Image withContainers(Image image) {
  image.containers = true;
  return image;
}

constexpr Image unverified(Image image) {
  image.verified = false;
  return image;
}

// The images in common use, with the older ones that samples still look up.
// clang-format off
constexpr auto images = std::to_array<Image>({
    unverified(withContainers({"almalinux", "almalinux-hpc", "8-hpc-gen2", el8, generation2})),
    {"almalinux", "almalinux-x86_64", "8-gen1", el8},
    {"almalinux", "almalinux-x86_64", "8-gen2", el8, generation2},
    {"almalinux", "almalinux-x86_64", "9-gen1", el9},
    {"almalinux", "almalinux-x86_64", "9-gen2", el9, generation2},
    {"canonical", "0001-com-ubuntu-server-focal", "20_04-lts", ubuntu20},
    {"canonical", "0001-com-ubuntu-server-focal", "20_04-lts-gen2", ubuntu20, generation2},
    {"canonical", "0001-com-ubuntu-server-jammy", "22_04-lts", ubuntu22},
    unverified({"canonical", "0001-com-ubuntu-server-jammy", "22_04-lts-arm64", ubuntu22, arm64}),
    {"canonical", "0001-com-ubuntu-server-jammy", "22_04-lts-gen2", ubuntu22, generation2},
    {"canonical", "ubuntu-24_04-lts", "server", ubuntu24, generation2},
    unverified({"canonical", "ubuntu-24_04-lts", "server-arm64", ubuntu24, arm64}),
    {"canonical", "ubuntu-24_04-lts", "server-gen1", ubuntu24},
    {"canonical", "ubuntuserver", "18.04-lts", ubuntu18},
    withContainers({"microsoft-azure-batch", "ubuntu-server-container", "20-04-lts", ubuntu20}),
    withContainers({"microsoft-azure-batch", "ubuntu-server-container-rdma", "20-04-lts", ubuntu20}),
    unverified(withContainers({"microsoft-dsvm", "dsvm-win-2019", "winserver-2019", windowsAgent})),
    withContainers({"microsoft-dsvm", "ubuntu-hpc", "2004", ubuntu20, generation2}),
    withContainers({"microsoft-dsvm", "ubuntu-hpc", "2204", ubuntu22, generation2}),
    withContainers({"microsoft-dsvm", "ubuntu-hpc", "2404", ubuntu24, generation2}),
    {"microsoftcblmariner", "cbl-mariner", "cbl-mariner-2", mariner},
    {"microsoftcblmariner", "cbl-mariner", "cbl-mariner-2-gen2", mariner, generation2},
    {"microsoftwindowsserver", "windowsserver", "2016-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2016-datacenter-smalldisk", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter-core", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2019-datacenter-smalldisk", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-core", windowsAgent},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-g2", windowsAgent, generation2},
    {"microsoftwindowsserver", "windowsserver", "2022-datacenter-smalldisk", windowsAgent},
    {"microsoftwindowsserver", "windowsserver2022", "2022-datacenter-g2", windowsAgent, generation2},
});

struct RetiredSystem {
  std::string_view name;
  int newestRelease;  ///< Older releases ended at the same time, unless an earlier row covers them.
  EndOfLife end;
};

// A Linux system is known by its agent. Windows is known by its image, since its releases share one
// agent.
constexpr auto retiredSystems = std::to_array<RetiredSystem>({
    {"centos", 8, {dateOf(2024, 12, 31), dateOf(2025, 7, 1)}},
    {"debian", 10, {dateOf(2024, 12, 31), dateOf(2025, 7, 1)}},
    {"mariner", 2, {dateOf(2025, 7, 31), dateOf(2025, 10, 1)}},
    {"ubuntu", 18, {dateOf(2024, 12, 31), dateOf(2025, 7, 1)}},
    {"ubuntu", 20, {dateOf(2025, 4, 23), dateOf(2025, 7, 1)}},
    {"ubuntu", 22, {dateOf(2027, 6, 30)}},
    {"windowsserver", 2012, {dateOf(2024, 12, 5), dateOf(2025, 7, 1)}},
    {"windowsserver", 2016, {dateOf(2027, 1, 12)}},
});
// clang-format on

/// `release` begins with its number, as `20.04` and `2016-datacenter` do.
std::optional<EndOfLife> endOfSystem(std::string_view name, std::string_view release) {
  const auto number = parseCount(takePart(release, ".-"));
  for (const RetiredSystem& system : retiredSystems) {
    if (number && equalNoCase(system.name, name) && *number <= system.newestRelease) {
      return system.end;
    }
  }
  return std::nullopt;
}

}  // namespace

std::span<const Image> knownImages() {
  return images;
}

const Image* findOffer(const Value& reference) {
  const auto* found = std::ranges::find_if(images, [&](const Image& image) {
    return equalNoCase(image.publisher, reference["publisher"].text()) &&
           equalNoCase(image.offer, reference["offer"].text());
  });
  return found != images.end() ? found : nullptr;
}

const Image* findImage(const Value& reference) {
  const Image* offer = findOffer(reference);
  if (offer == nullptr) return nullptr;
  const auto* found = std::ranges::find_if(images, [&](const Image& image) {
    return image.offer == offer->offer && equalNoCase(image.sku, reference["sku"].text());
  });
  return found != images.end() ? found : nullptr;
}

std::optional<EndOfLife> endOfLifeOf(const Image& image) {
  if (isWindowsAgent(image.nodeAgent)) return endOfSystem(image.offer, image.sku);
  if (!isNodeAgent(image.nodeAgent)) return std::nullopt;
  std::string_view release = image.nodeAgent.substr(agentPrefix.size());
  const std::string_view name = takePart(release, " ");
  return endOfSystem(name, release);
}

bool isNodeAgent(std::string_view name) {
  return startsWithNoCase(name, agentPrefix);
}

bool isWindowsAgent(std::string_view nodeAgent) {
  return startsWithNoCase(nodeAgent, "batch.node.windows");
}

}  // namespace batchite::api::batch
