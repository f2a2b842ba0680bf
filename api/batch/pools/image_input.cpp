#include "api/batch/pools/image_input.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "api/batch/pools/images.hpp"
#include "api/batch/pools/pool_spec.hpp"
#include "api/batch/resource_ids.hpp"
#include "api/batch/retirements.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::batch {
namespace {

void checkGalleryImage(const Value& id) {
  const std::string image = "Microsoft.Compute/galleries/?*/images/?*";
  if (!id || isResourceId(id.text(), image) || isResourceId(id.text(), image + "/versions/?*")) {
    return;
  }
  const std::string_view format =
      "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}/providers/"
      "Microsoft.Compute/galleries/{galleryName}/images/{galleryImageName}";
  throw invalidProperty(id.name(), id.text(),
                        fmt::format("The specified resource id must be of the format "
                                    "{0}/versions/{{galleryImageVersionName}} or {0}",
                                    format));
}

void checkCustomImage(const Value& reference) {
  checkGalleryImage(reference["virtualMachineImageId"]);
  if (reference["publisher"] || reference["offer"] || reference["sku"]) {
    throw invalidSetting("imageReference", "An image id excludes publisher, offer and sku");
  }
  const std::array ids{&reference["virtualMachineImageId"], &reference["sharedGalleryImageId"],
                       &reference["communityGalleryImageId"]};
  if (std::ranges::count_if(ids, [](const Value* id) { return !id->text().empty(); }) > 1) {
    throw invalidSetting("imageReference", "Only one image id can be specified");
  }
}

std::string describeImage(const Value& reference) {
  return fmt::format("imageReference with publisher {} offer {} sku {}",
                     reference["publisher"].text(), reference["offer"].text(),
                     reference["sku"].text());
}

/// For an unlisted image we know only the operating system, and only if its offer is listed.
bool suitsAgent(const Value& reference, std::string_view agent) {
  if (const Image* image = findImage(reference)) {
    return image->machine == Image::Machine::arm64 ? startsWithNoCase(agent, image->nodeAgent)
                                                   : equalNoCase(agent, image->nodeAgent);
  }
  const Image* offer = findOffer(reference);
  return offer == nullptr || isWindowsAgent(offer->nodeAgent) == isWindowsAgent(agent);
}

void checkMarketplaceImage(const Value& machine) {
  const Value& reference = machine["imageReference"];
  for (const char* part : {"publisher", "offer", "sku"}) {
    if (!reference[part]) throw missingProperty(part);
  }
  const std::string& agent = machine["nodeAgentSKUId"].text();
  const Image* offer = findOffer(reference);
  if (machine["containerConfiguration"] && offer != nullptr && !offer->containers &&
      !isWindowsAgent(agent)) {
    throw invalidSetting("containerConfiguration", "The specified " + describeImage(reference) +
                                                       " does not support container feature.");
  }
  if (!suitsAgent(reference, agent)) {
    throw invalidProperty("nodeAgentSKUId", agent,
                          "The node agent does not suit the specified " + describeImage(reference));
  }
}

/// A further word, such as an architecture, may follow the release.
bool isListedAgent(std::string_view agent) {
  const std::string words = std::string(agent) + ' ';
  return std::ranges::any_of(knownImages(), [&](const Image& image) {
    return startsWithNoCase(words, std::string(image.nodeAgent) + ' ');
  });
}

/// Batch has agents only for Ubuntu's long-term releases, which come in April of even years.
bool isImpossibleAgent(std::string_view agent, Time now) {
  if (isListedAgent(agent) || !equalNoCase(takePart(agent, " "), "batch.node.ubuntu")) return false;
  const std::chrono::year_month_day today(std::chrono::floor<std::chrono::days>(now));
  const auto year = parseNumber<int>(takePart(agent, "."));
  return !year || *year % 2 != 0 || *year > static_cast<int>(today.year()) - 2000 ||
         takePart(agent, " ") != "04";
}

/// When a machine's operating system loses support, and the property that chose that system.
struct SystemEnd {
  scheduler::EndOfLife end;
  std::string subject;
  std::string_view property;
  std::string_view value;
};

std::optional<SystemEnd> endOfSystem(const Value& machine) {
  const Value& reference = machine["imageReference"];
  const std::string& agent = machine["nodeAgentSKUId"].text();
  const std::string& sku = reference["sku"].text();
  const auto end =
      endOfLifeOf(Image{.offer = reference["offer"].text(), .sku = sku, .nodeAgent = agent});
  if (!end) return std::nullopt;
  if (isWindowsAgent(agent)) return SystemEnd{*end, "Windows Server " + sku, "imageReference", sku};
  return SystemEnd{*end, "the node agent " + agent, "nodeAgentSKUId", agent};
}

bool isSameImage(const Value& machine, const Value& other) {
  const Value& reference = machine["imageReference"];
  const Value& otherReference = other["imageReference"];
  return equalNoCase(machine["nodeAgentSKUId"].text(), other["nodeAgentSKUId"].text()) &&
         !isCustomImage(reference) && !isCustomImage(otherReference) &&
         equalNoCase(describeImage(reference), describeImage(otherReference));
}

}  // namespace

void checkImage(const CheckContext& context, const Value& machine, const Value& before) {
  const Value& reference = machine["imageReference"];
  if (isCustomImage(reference)) {
    checkCustomImage(reference);
  } else {
    checkMarketplaceImage(machine);
  }
  if (const Value& agent = machine["nodeAgentSKUId"]; !isNodeAgent(agent.text())) {
    throw invalidProperty(agent.name(), agent.text(), "It must be one of /supportedimages' agents");
  }
  if (context.takesAnyMachine || isSameImage(machine, before)) return;
  if (const Value& agent = machine["nodeAgentSKUId"];
      isImpossibleAgent(agent.text(), context.host.account().now())) {
    throw invalidProperty(agent.name(), agent.text(), "Ubuntu has no such long-term release");
  }
  if (const auto system = endOfSystem(machine)) {
    checkRetirement(context.host, system->end, system->subject, system->property, system->value);
  }
  if (context.strictImages && !isCustomImage(reference) && findImage(reference) == nullptr) {
    throw invalidSetting("imageReference", "The " + describeImage(reference) + " is not supported");
  }
  noteImage(context.host, machine);
}

void noteImage(Host& host, const Value& machine) {
  const std::string& agent = machine["nodeAgentSKUId"].text();
  if (const auto system = endOfSystem(machine)) {
    noteEndOfLife(host, system->end, system->subject);
  } else if (!isListedAgent(agent)) {
    host.notice({notices::unlistedAgent, "",
                 fmt::format("The node agent {} is not listed. It is assumed to exist.", agent)});
  }
  const Value& reference = machine["imageReference"];
  if (findImage(reference) != nullptr) return;
  const std::string subject = isCustomImage(reference) ? "gallery image" : describeImage(reference);
  host.notice(
      {notices::unlistedImage, "",
       fmt::format("The {} is not listed. It is assumed to exist, and to suit the agent and "
                   "the size.",
                   subject)});
}

}  // namespace batchite::api::batch
