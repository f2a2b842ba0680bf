#include "hpc/batch/orders.hpp"

#include <algorithm>
#include <csignal>
#include <string>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hpc/batch/steps.hpp"
#include "hpc/batch/tasks.hpp"

namespace batchite::hpc {
namespace {

/// A supervisor reads its orders at once, so only the latest are kept.
constexpr std::size_t ordersKept = 64;

bool isSupervised(BatchClient& client, const Job& job, const Element& element) {
  return element.underWay() && stepsOnNode(client, job, element).has_value();
}

void ringAll(BatchClient& client, const Job& job, const std::vector<int>& indices) {
  // A command may be part of the job that it ends, and must still finish its work.
  if (!indices.empty()) blockSignals({SIGTERM});
  for (const int index : indices) ringBell(client, job, {.index = index});
}

void giveOrder(BatchClient& client, const Job& job, const Order& order) {
  if (order.indices.empty()) return;
  amendJob(client, job.id, [&](Job& latest) {
    const std::vector<Order> earlier = ordersOf(latest.description);
    Words lines = split(latest.description.orders, ";");
    if (lines.size() >= ordersKept) lines.erase(lines.begin());
    lines.push_back(fmt::format("{} {} {} {} {}", earlier.empty() ? 1 : earlier.back().serial + 1,
                                static_cast<int>(order.kind), order.signal,
                                order.step ? std::to_string(*order.step) : "all",
                                formatArraySpec({order.indices})));
    latest.description.orders = joined(lines, ";");
  });
  ringAll(client, job, order.indices);
}

/// Asks the job's supervisors to end it. Batch kills it if they take too long.
void cancelWholeJob(BatchClient& client, const Job& job) {
  amendJob(client, job.id, [](Job& latest) {
    latest.description.cancelled = true;
    latest.description.untouched = false;
  });
  disableJob(client, job.id);
  const auto margin = std::chrono::seconds(5);
  const auto age = std::chrono::ceil<std::chrono::seconds>(client.now() - job.submitTime);
  const Json limit{
      {"constraints", {{"maxWallClockTime", formatDuration(age + killWait + margin)}}}};
  sendIfLive(client, {"PATCH", jobPath(job.id), limit.dump()});
}

void noteCancelled(BatchClient& client, const Job& job, const std::vector<int>& indices) {
  amendJob(client, job.id, [&](Job& latest) {
    JobDescription& about = latest.description;
    about.untouched = false;
    ArraySpec all = parseArraySpec(about.cancelledElements).value_or(ArraySpec{});
    all.indices.insert(all.indices.end(), indices.begin(), indices.end());
    std::ranges::sort(all.indices);
    all.indices.erase(std::ranges::unique(all.indices).begin(), all.indices.end());
    about.cancelledElements = formatArraySpec(all);
  });
}

}  // namespace

std::vector<Order> ordersOf(const JobDescription& job) {
  std::vector<Order> orders;
  for (const std::string& line : split(job.orders, ";")) {
    const Words words = split(line, " ");
    const auto kind = words.size() == 5
                          ? parseCount(words[1], static_cast<int>(Order::Kind::signalAll))
                          : std::nullopt;
    if (!kind) continue;
    orders.push_back({.kind = static_cast<Order::Kind>(*kind),
                      .signal = parseCount(words[2]).value_or(0),
                      .step = parseCount(words[3]),
                      .serial = parseCount(words[0]).value_or(0),
                      .indices = parseArraySpec(words[4]).value_or(ArraySpec{}).indices});
  }
  return orders;
}

void ringBell(BatchClient& client, const Job& job, const Element& element, int node) {
  client.send(
      {"DELETE", fmt::format("{}/files/wd/{}", taskPath(job.id, element.index, node), bellFile)},
      {"FileNotFound", "TaskFilesUnavailable", "TaskFilesCleanedup", "NodeNotReady",
       "OperationInvalidForCurrentState"});
}

std::vector<int> cancelElements(BatchClient& client, const Job& job,
                                const std::vector<Element>& elements, bool whole) {
  std::vector<int> supervised;
  std::vector<Element> others;
  for (const Element& element : elements) {
    if (isSupervised(client, job, element)) {
      supervised.push_back(element.index);
    } else if (!element.finished()) {
      others.push_back(element);
    }
  }
  if (whole && supervised.empty()) {
    terminateJob(client, job.id);
    return {};
  }
  if (whole) {
    cancelWholeJob(client, job);
    std::erase_if(others, [](const Element& element) { return !element.underWay(); });
  } else {
    noteCancelled(client, job, supervised);
  }
  // Cancel waiting elements first, or they would start in the slots that the running ones free.
  std::ranges::stable_sort(others, {}, &Element::state);
  for (const Element& element : others) terminateElement(client, job, element);
  ringAll(client, job, supervised);
  return supervised;
}

void requeueElements(BatchClient& client, const Job& job, const std::vector<Element>& elements) {
  Order order{.kind = Order::Kind::requeue};
  for (const Element& element : elements) {
    if (isSupervised(client, job, element)) {
      order.indices.push_back(element.index);
    } else if (element.underWay() && job.isArray()) {
      terminateElement(client, job, element);
      reactivateElement(client, job, element);
    } else if (element.underWay()) {
      // The next `catchUp` enables it again.
      amendJob(client, job.id, [](Job& latest) { latest.description.untouched = false; });
      sendIfLive(client, {"POST", jobPath(job.id) + "/disable", R"({"disableTasks": "requeue"})"});
    }
  }
  giveOrder(client, job, order);
}

void signalElements(BatchClient& client, const Job& job, const std::vector<Element>& elements,
                    const Order& order) {
  Order addressed = order;
  // Batch shows a task as running a moment before its supervisor is there.
  const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (const Element& element : elements) {
    if (!element.underWay()) continue;
    while (!isSupervised(client, job, element) && std::chrono::steady_clock::now() < patience)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    addressed.indices.push_back(element.index);
  }
  giveOrder(client, job, addressed);
}

void applyTimeLimit(BatchClient& client, const Job& job) {
  for (const Element& element : listElements(client, job)) {
    if (isSupervised(client, job, element)) {
      ringBell(client, job, element);
    } else if (!element.finished()) {
      limitTask(client, taskPath(job.id, element.index),
                std::chrono::minutes(job.description.minutes));
    }
  }
}

}  // namespace batchite::hpc
