#include "scheduler/prefetch.hpp"

#include <cstddef>
#include <variant>

namespace batchite::scheduler {
namespace {

template <class Item>
void prefetch(const Item* items, std::size_t count = 1) {
  constexpr std::size_t cacheLineBytes = 64;
  const char* bytes = reinterpret_cast<const char*>(items);
  for (std::size_t at = 0; at < count * sizeof(Item); at += cacheLineBytes)
    __builtin_prefetch(bytes + at);
  // Without an effect that it can see, g++ 12 drops the calls to these functions.
  asm volatile("");
}

/// The node itself should have been fetched a turn earlier.
void prefetchPartsOf(const Node& node) {
  prefetch(node.id.data(), node.id.size());
  prefetch(node.disk.get());
  prefetch(node.tasks.data(), node.tasks.size());
  prefetch(node.recentTasks.data(), node.recentTasks.size());
}

const Run* runEndingOnNode(const Timer& timer) {
  const Run* run = timer.alarm() == Alarm::runEnd ? &timer.subject<Run>() : nullptr;
  return run != nullptr && run->node != nullptr ? run : nullptr;
}

}  // namespace

void prefetchEndingRuns(const Timeline& timeline) {
  const Timeline::Queue& pending = timeline.pending();
  if (pending.size() < 3) return;
  auto timer = pending.begin();
  if (const Run* next = runEndingOnNode(**++timer)) prefetchPartsOf(*next->node);
  if (const Run* later = runEndingOnNode(**++timer)) {
    prefetch(later->node);
    if (const auto* task = std::get_if<Task*>(&later->owner)) prefetch(*task);
  }
}

void prefetchVacanciesAfter(const Pool& pool, const Vacancy& first) {
  const auto& line = pool.vacancies.byKind().at(first.kind());
  if (line.size() < 3) return;
  auto vacancy = line.begin();
  prefetchPartsOf(*(++vacancy)->node);
  prefetch((++vacancy)->node);
}

}  // namespace batchite::scheduler
