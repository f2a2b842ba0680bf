#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/batch/answers.hpp"
#include "api/batch/call.hpp"
#include "api/batch/filter.hpp"

namespace batchite::api::batch {

/// One page of a list. The next resumes behind a key, so that items may come and go in between.
/// It keeps nothing of the call, and can be filled later.
class Page {
 public:
  Page(const Call& call, std::string_view entitySet, int mostItems = 1000);

  /// The last key of the previous page, or the key at which this page paused. It is empty at first.
  [[nodiscard]] const std::string& after() const { return after_; }
  [[nodiscard]] std::size_t room() const { return room_; }
  [[nodiscard]] std::size_t bytes() const { return json_.text().size(); }
  /// How many records it had looked at when it paused.
  [[nodiscard]] std::size_t scanned() const { return scanned_; }
  void pause(std::string lastKey, std::size_t scanned) {
    after_ = std::move(lastKey);
    scanned_ = scanned;
  }

  /// Opens an item, for its members. The next call closes it.
  JsonWriter& addItem();
  Response finish();
  /// Finishes a page that is not the last, with a link that resumes after `lastKey`.
  Response finishBehind(std::string_view lastKey);

 private:
  void closeItem();

  JsonWriter json_;
  std::vector<std::string> selection_;
  std::string after_;
  std::string link_;
  std::size_t room_ = 0;
  std::size_t scanned_ = 0;
  bool itemOpen_ = false;
};

/// The call's `$filter`, or one that matches everything.
Filter readFilter(const Call& call, const std::vector<FilterProperty>& properties);

template <class Record>
struct Filterable {
  std::string_view name;
  FilterKind kind;
  FilterValue (*read)(const Record&);
};

template <class Filterables>
std::vector<FilterProperty> propertiesOf(const Filterables& filterable) {
  std::vector<FilterProperty> properties;
  properties.reserve(filterable.size());
  for (const auto& property : filterable) properties.push_back({property.name, property.kind});
  return properties;
}

/// How to list one kind of record.
template <class Record>
struct Listing {
  std::string_view entitySet;
  void (*writeMembers)(JsonWriter&, const Call&, const Record&);
  std::span<const Filterable<Record>> filterable;
  int mostItems = 1000;
};

/// A page stops after looking at this many records, however few matched, so that it is answered
/// quickly.
inline constexpr std::size_t maxScannedPerPage = 100'000;
/// It also ends with the item that takes it past this size.
inline constexpr std::size_t maxPageBytes = 4UL * 1024 * 1024;
/// This many records take about a tenth of a millisecond. Then other requests get a turn.
inline constexpr std::size_t scannedPerSlice = 1000;
inline constexpr std::size_t bytesWrittenPerScan = 64;

/// Lists a `ById` of records, or of pointers to them.
template <class Record, class Records>
Response listAnswer(const Call& call, const Listing<Record>& listing, const Records& records) {
  const Filter filter = readFilter(call, propertiesOf(listing.filterable));
  const bool mayPause = call.unfinishedPage != nullptr;
  std::shared_ptr<Page> page = mayPause ? std::exchange(*call.unfinishedPage, nullptr) : nullptr;
  if (!page) page = std::make_shared<Page>(call, listing.entitySet, listing.mostItems);

  const Record* record = nullptr;
  const Filter::Reader read = [&](std::size_t index) {
    return listing.filterable[index].read(*record);
  };
  // A long filter costs more for each record.
  const std::size_t cost = 1 + call.query("$filter").value_or("").size() / 200;
  std::size_t scanned = page->scanned();
  std::size_t work = 0;
  std::string_view lastKey = page->after();
  for (auto entry = records.upper_bound(page->after()); entry != records.end(); ++entry) {
    if (mayPause && work >= scannedPerSlice) {
      page->pause(std::string(lastKey), scanned);
      *call.unfinishedPage = std::move(page);
      return {};
    }
    if constexpr (std::is_pointer_v<typename Records::mapped_type>) {
      record = entry->second;
    } else {
      record = &entry->second;
    }
    const bool matches = filter.matches(read);
    const std::size_t bytes = page->bytes();
    const bool full = page->room() == 0 || bytes > maxPageBytes;
    if ((matches && full) || ++scanned * cost > maxScannedPerPage) {
      return page->finishBehind(lastKey);
    }
    if (matches) listing.writeMembers(page->addItem(), call, *record);
    work += cost + (page->bytes() - bytes) / bytesWrittenPerScan;
    lastKey = entry->first;
  }
  return page->finish();
}

}  // namespace batchite::api::batch
