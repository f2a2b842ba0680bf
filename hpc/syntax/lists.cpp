#include "hpc/syntax/lists.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace batchite::hpc {
namespace {

constexpr std::size_t maxHostNameLength = 255;
constexpr std::size_t maxDependencies = 10'000;

/// Calls `visit(number, digits)` for each number in a list such as `01-09:2,12`, unless there are
/// more than `room`.
template <class Visit>
bool visitRanges(std::string_view text, int room, int largest, const Visit& visit) {
  if (text.empty() || text.ends_with(',')) return false;
  while (!text.empty()) {
    std::string_view range = takePart(text, ",");
    const std::size_t colon = range.find(':');
    const auto step =
        colon == std::string_view::npos ? 1 : parseCount(range.substr(colon + 1), largest);
    range = range.substr(0, colon);
    const std::size_t dash = range.find('-');
    const std::string_view start = range.substr(0, dash);
    const auto first = parseCount(start, largest);
    const auto last =
        dash == std::string_view::npos ? first : parseCount(range.substr(dash + 1), largest);
    if (!first || !last || !step || *step == 0 || *last < *first || start.size() > 10) return false;
    room -= (*last - *first) / *step + 1;
    if (room < 0) return false;
    for (int number = *first; number <= *last; number += *step) visit(number, start.size());
  }
  return true;
}

std::optional<Words> expandHost(std::string_view pattern, int room) {
  Words names(1);
  while (!pattern.empty()) {
    const bool ranged = pattern.find('[') != std::string_view::npos;
    const std::string_view stem = takePart(pattern, "[");
    if (stem.find(']') != std::string_view::npos) return std::nullopt;
    Words endings;
    const auto addEnding = [&](int number, std::size_t digits) {
      endings.push_back(fmt::format("{}{:0{}}", stem, number, digits));
    };
    if (names.back().size() + stem.size() > maxHostNameLength) return std::nullopt;
    if (!ranged) {
      endings.emplace_back(stem);
    } else if (pattern.find(']') == std::string_view::npos ||
               !visitRanges(takePart(pattern, "]"), room / static_cast<int>(names.size()),
                            999'999'999, addEnding)) {
      return std::nullopt;
    }
    Words longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

/// A host's name without the number at its end, if it has one.
std::string_view stemOf(std::string_view host) {
  const std::size_t digits = host.find_last_not_of("0123456789") + 1;
  return parseCount(host.substr(digits)) ? host.substr(0, digits) : host;
}

/// Such as `01-03,07`.
std::string formatRanges(const Words& numbers) {
  const auto follows = [](const std::string& low, const std::string& high) {
    return high == fmt::format("{:0{}}", parseCount(low).value_or(0) + 1, low.size());
  };
  Words runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && follows(numbers[last], numbers[last + 1])) ++last;
    runs.push_back(first == last ? numbers[first] : numbers[first] + '-' + numbers[last]);
  }
  return joined(runs, ",");
}

}  // namespace

int ArraySpec::step() const {
  const int first = indices.size() > 1 ? indices[1] - indices[0] : 1;
  const auto uneven = [&](int low, int high) { return high - low != first; };
  return std::ranges::adjacent_find(indices, uneven) == indices.end() ? first : 1;
}

std::optional<ArraySpec> parseArraySpec(std::string_view text) {
  const std::size_t percent = text.find('%');
  const auto limit = percent == std::string_view::npos ? 0 : parseCount(text.substr(percent + 1));
  text = text.substr(0, percent);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  ArraySpec array{.limit = limit.value_or(0)};
  const auto add = [&](int index, std::size_t /*digits*/) { array.indices.push_back(index); };
  if (!limit || !visitRanges(text, maxArraySize, maxArrayIndex, add)) return std::nullopt;
  std::ranges::sort(array.indices);
  array.indices.erase(std::ranges::unique(array.indices).begin(), array.indices.end());
  return array;
}

std::string formatArraySpec(const ArraySpec& array) {
  const std::vector<int>& indices = array.indices;
  const int step = indices.size() > 2 ? array.step() : 1;
  Words runs;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (last + 1 < indices.size() && indices[last + 1] == indices[last] + step) ++last;
    runs.push_back(first == last ? std::to_string(indices[first])
                                 : fmt::format("{}-{}", indices[first], indices[last]));
  }
  return fmt::format("{}{}{}", fmt::join(runs, ","), step > 1 ? fmt::format(":{}", step) : "",
                     array.limit > 0 ? fmt::format("%{}", array.limit) : "");
}

std::optional<JobId> parseJobId(std::string_view text) {
  const bool whole = text.find('_') == std::string_view::npos || text.ends_with("_*");
  const auto number = parseCount(takePart(text, "_"));
  if (!number || *number == 0) return std::nullopt;
  if (whole) return JobId{.number = *number};
  auto array = parseArraySpec(
      text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text);
  if (!array) return std::nullopt;
  return JobId{*number, std::move(array->indices)};
}

std::optional<Dependencies> parseDependencies(std::string_view text) {
  // In the order of `Dependency::Kind`.
  constexpr auto kinds = std::to_array<std::string_view>(
      {"after", "afterany", "afterok", "afternotok", "aftercorr", "singleton"});
  Dependencies dependencies{.anyOne = text.find('?') != std::string_view::npos};
  if (dependencies.anyOne && text.find(',') != std::string_view::npos) return std::nullopt;
  while (!text.empty()) {
    std::string_view jobs = takePart(text, ",?");
    // A bare id is the old way to write `afterany`.
    const std::string name =
        jobs.find_first_of("0123456789") == 0 ? "afterany" : lower(takePart(jobs, ":"));
    const auto* known = std::ranges::find(kinds, name);
    if (known == kinds.end() || jobs.empty() != (name == "singleton")) return std::nullopt;
    const auto kind = static_cast<Dependency::Kind>(known - kinds.begin());
    if (jobs.empty()) dependencies.list.push_back({.kind = kind});
    while (!jobs.empty()) {
      const std::string_view id = takePart(jobs, ":");
      const auto job = id.find('-') == std::string_view::npos ? parseJobId(id) : std::nullopt;
      if (!job || dependencies.list.size() >= maxDependencies) return std::nullopt;
      dependencies.list.push_back({kind, *job});
    }
  }
  return dependencies;
}

Words splitBracketed(std::string_view text) {
  return splitWords(text, {.separators = ",", .quotes = "[", .keepsQuotes = true}).words;
}

std::optional<Words> expandHostList(std::string_view text) {
  Words hosts;
  for (const std::string& pattern : splitBracketed(text)) {
    auto names = expandHost(pattern, maxHosts - static_cast<int>(hosts.size()));
    if (!names || hosts.size() + names->size() > maxHosts) return std::nullopt;
    std::ranges::move(*names, std::back_inserter(hosts));
  }
  return hosts;
}

std::string formatHostList(const Words& hosts) {
  Words groups;
  for (auto host = hosts.begin(); host != hosts.end();) {
    const std::string_view stem = stemOf(*host);
    Words numbers;
    for (; host != hosts.end() && stemOf(*host) == stem && *host != stem; ++host)
      numbers.push_back(host->substr(stem.size()));
    if (numbers.empty()) ++host;
    groups.push_back(numbers.size() > 1 ? fmt::format("{}[{}]", stem, formatRanges(numbers))
                                        : fmt::format("{}{}", stem, joined(numbers, "")));
  }
  return joined(groups, ",");
}

}  // namespace batchite::hpc
