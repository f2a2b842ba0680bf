#include <cstddef>
#include <cstdint>
#include <string>

#include "api/ports/journal.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::api {
namespace {

using RequestLog = BoundedLog<LoggedRequest>;

void addNumbered(RequestLog& log, std::size_t count, std::size_t bodyBytes) {
  while (count-- > 0)
    log.add({.target = std::to_string(log.last() + 1), .body = std::string(bodyBytes, 'x')});
}

bool isInOrder(const RequestLog& log) {
  for (std::uint64_t number = log.dropped() + 1; number <= log.last(); ++number) {
    if (log.at(number).target != std::to_string(number)) return false;
  }
  return true;
}

TEST_CASE("a log keeps its newest entries under their numbers") {
  RequestLog log;
  addNumbered(log, 7, 0);
  log.clear();
  addNumbered(log, 25'000, 1);
  CHECK(log.forgotten() == 7);
  CHECK(log.dropped() == 15'007);
  CHECK(log.last() == 25'007);
  CHECK(isInOrder(log));

  // With their targets, 32 of these are just too many.
  addNumbered(log, 40, RequestLog::maxBytes / 32);
  CHECK(log.last() - log.dropped() == 31);
  CHECK(isInOrder(log));

  addNumbered(log, RequestLog::maxEntries, 1);
  CHECK(log.last() - log.dropped() == RequestLog::maxEntries);
  CHECK(isInOrder(log));
  CHECK(log.at(log.last()).body.capacity() < 1000);
}

}  // namespace
}  // namespace batchite::api
