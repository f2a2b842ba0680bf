#include "api/batch/call.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace batchite::api::batch {
namespace {

/// The comma-separated parts of `text`, without the spaces and quotes around them.
std::vector<std::string> splitList(std::string_view text) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = takePart(text, ",");
    const auto first = part.find_first_not_of(" \"");
    if (first == std::string_view::npos) continue;
    parts.emplace_back(part.substr(first, part.find_last_not_of(" \"") + 1 - first));
  }
  return parts;
}

bool matchesETag(std::string_view header, Time modified) {
  return std::ranges::any_of(splitList(header),
                             [eTag = eTagOf(modified)](const std::string& given) {
                               return given == "*" || equalNoCase(given, eTag);
                             });
}

std::optional<Time> dateHeader(const Request& request, std::string_view name) {
  const auto text = request.header(name);
  if (!text) return std::nullopt;
  const auto date = parseHttpDate(*text);
  if (!date) {
    throw BatchError(errors::invalidHeaderValue,
                     {{"HeaderName", std::string(name)}, {"HeaderValue", std::string(*text)}});
  }
  return date;
}

}  // namespace

std::optional<std::string_view> Call::query(std::string_view name) const {
  const auto value = findNoCase(target.query, name);
  return value && !value->empty() ? value : std::nullopt;
}

bool Call::queryFlag(std::string_view name) const {
  const std::string_view word = query(name).value_or("false");
  if (!equalNoCase(word, "true") && !equalNoCase(word, "false")) {
    throw invalidQuery(name, "It must be true or false");
  }
  return equalNoCase(word, "true");
}

BatchError Call::invalidQuery(std::string_view name, std::string reason) const {
  return invalidQueryValue(name, query(name).value_or(""), std::move(reason));
}

std::vector<std::string> Call::selection() const {
  if (!equalNoCase(query("$expand").value_or("stats"), "stats")) {
    throw invalidQuery("$expand", "Only stats can be expanded");
  }
  std::vector<std::string> names = splitList(query("$select").value_or(""));
  if (std::ranges::find(names, "*") != names.end()) names.clear();
  return names;
}

bool Call::wantsStatistics() const {
  const std::string_view selected = query("$select").value_or("");
  return query("$expand") || selected.find("stats") != std::string_view::npos;
}

const scheduler::Pool& Call::pool() const {
  return findOrRefuse(account().pools, parameters.at(0), errors::poolNotFound);
}

const scheduler::Node& Call::node() const {
  return findOrRefuse(pool().nodes, parameters.at(1), errors::nodeNotFound);
}

const scheduler::Job& Call::job() const {
  return findOrRefuse(account().jobs, parameters.at(0), errors::jobNotFound);
}

const scheduler::Task& Call::task() const {
  return findOrRefuse(job().tasks, parameters.at(1), errors::taskNotFound);
}

const scheduler::Schedule& Call::schedule() const {
  return findOrRefuse(account().schedules, parameters.at(0), errors::jobScheduleNotFound);
}

void checkConditions(const Request& request, Time modified, bool hasETag) {
  const auto match = hasETag ? request.header("If-Match") : std::nullopt;
  const auto noneMatch = hasETag ? request.header("If-None-Match") : std::nullopt;
  const auto unmodifiedSince = dateHeader(request, "If-Unmodified-Since");
  const auto modifiedSince = dateHeader(request, "If-Modified-Since");
  if ((match || unmodifiedSince) && (noneMatch || modifiedSince)) {
    throw BatchError(errors::multipleConditionHeadersNotSupported);
  }

  // If a request has both an ETag and a date condition, the ETag wins. HTTP dates have only whole
  // seconds.
  const Time second = std::chrono::floor<std::chrono::seconds>(modified);
  if (match ? !matchesETag(*match, modified) : second > unmodifiedSince.value_or(never)) {
    throw BatchError(errors::conditionNotMet);
  }
  if (noneMatch ? matchesETag(*noneMatch, modified) : modifiedSince && second <= *modifiedSince) {
    const bool reads = request.method == "GET" || request.method == "HEAD";
    throw BatchError(reads ? errors::notModified : errors::conditionNotMet);
  }
}

std::string eTagOf(Time modified) {
  constexpr Time yearOne = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);
  // By hand, because fmt takes five times as long and a list has one for each item.
  std::array<char, 18> text{};
  char* start = text.data() + text.size();
  auto ticks = static_cast<std::uint64_t>((modified - yearOne).count());
  do {
    *--start = "0123456789ABCDEF"[ticks % 16];
  } while ((ticks /= 16) != 0);
  *--start = 'x';
  *--start = '0';
  return {start, text.data() + text.size()};
}

}  // namespace batchite::api::batch
