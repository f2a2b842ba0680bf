#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.hpp"
#include "scheduler/records/notice.hpp"

namespace batchite::api {

struct PostedNotice {
  Notice notice;
  std::string account;
  Time time;  ///< Of the first one like it.
};

/// `[CODE] RECORD: MESSAGE CURE`
std::string describe(const PostedNotice& posted);

/// Notices of any accounts, each once, in the order in which they came.
class NoticeBoard {
 public:
  /// The limit is for each code, so that a flood of one cannot hide another.
  static constexpr std::size_t maxOfOneCode = 100;

  NoticeBoard() = default;
  /// `onNew` hears of each notice that is listed.
  explicit NoticeBoard(std::function<void(const PostedNotice&)> onNew) : onNew_(std::move(onNew)) {}

  void post(PostedNotice posted);
  void postAll(const NoticeBoard& other, const std::set<std::string_view>& butCodes = {});
  void clear();

  [[nodiscard]] const std::vector<PostedNotice>& listed() const { return listed_; }
  /// The codes that had more notices than are listed.
  [[nodiscard]] const std::set<std::string_view>& overflowed() const { return overflowed_; }

  /// A refused request must leave no notice, so a request's notices are held until its outcome is
  /// known.
  void beginRequest() { isInRequest_ = true; }
  /// Posts the notice, or keeps it for `endRequest`.
  void raise(PostedNotice posted);
  /// Returns the held notices, for the caller to post or drop.
  std::vector<PostedNotice> endRequest();

 private:
  std::function<void(const PostedNotice&)> onNew_;
  std::vector<PostedNotice> listed_;
  std::map<std::string_view, std::set<std::pair<std::string, Notice>>> seenByCode_;
  std::set<std::string_view> overflowed_;
  bool isInRequest_ = false;
  std::vector<PostedNotice> raised_;
};

}  // namespace batchite::api
