#include "api/request_notices.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/quick_text.hpp"
#include "base/text.hpp"
#include "base/url.hpp"

namespace batchite::api {
namespace {

struct Collection {
  std::string_view segment;
  std::string_view record;
};

constexpr auto namedCollections = std::to_array<Collection>({{"pools", "pool"},
                                                             {"jobs", "job"},
                                                             {"jobschedules", "schedule"},
                                                             {"applications", "application"},
                                                             {"certificates", "certificate"},
                                                             {"clusters", "cluster"}});

/// What a path of either plane is about, or nothing.
std::string recordAt(std::string_view path) {
  const std::vector<std::string> segments = parseTarget(path).value_or(Target()).segments;
  std::string record;
  for (std::size_t at = 0; at + 1 < segments.size(); at += 2) {
    const auto* collection = std::ranges::find_if(namedCollections, [&](const Collection& it) {
      return equalNoCase(it.segment, segments[at]);
    });
    if (collection != namedCollections.end()) {
      record = concatenate({collection->record, " ", segments[at + 1]});
    } else if (at == 2 && equalNoCase(segments[at], "tasks")) {
      record = concatenate({"task ", segments[1], "/", segments[3]});
    }
  }
  return record;
}

}  // namespace

void settleNotices(NoticeBoard& board, std::string_view target, const Response* response) {
  std::vector<PostedNotice> raised = board.endRequest();
  if (raised.empty() || (response != nullptr && response->status >= 400)) return;
  const bool created = response != nullptr && !response->createdPath.empty();
  const std::string record = recordAt(created ? response->createdPath : target);
  for (PostedNotice& posted : raised) {
    if (posted.notice.record.empty()) posted.notice.record = record;
    board.post(std::move(posted));
  }
}

}  // namespace batchite::api
