#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/batch/model/version.hpp"
#include "api/http/error_response.hpp"
#include "api/http/message.hpp"
#include "api/ports/host.hpp"
#include "base/json/writer.hpp"
#include "base/url.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::batch {

class Page;

/// What the checks of a body need to know, whichever plane it came by.
struct CheckContext {
  Host& host;
  Version version = later;
  bool strictImages = false;
  /// Skips the checks of size and image, for a pool that stands in for a Batch AI cluster.
  bool takesAnyMachine = false;
  bool bySharedKey = false;
};

/// One Batch request on its way to an answer.
struct Call {
  const Request& request;
  const Target& target;
  const Exchange& exchange;
  Host& host;
  bool strictImages = false;

  Version version = later;
  std::string_view operation;
  std::vector<std::string> parameters;  ///< What stood for each `{}` and `*` of its route.
  /// If set, a long list may store its partial page here and give no answer. The handler is then
  /// called again to go on.
  mutable std::shared_ptr<Page>* unfinishedPage = nullptr;

  operator CheckContext() const {
    return {host, version, strictImages, /*takesAnyMachine=*/false,
            request.credential("SharedKey ").has_value()};
  }
  [[nodiscard]] const scheduler::Account& account() const { return host.account(); }
  [[nodiscard]] scheduler::Commands commands() const { return host.commands(); }
  [[nodiscard]] const std::string& base() const { return exchange.base; }

  /// Clients differ in the case of query names. An empty value counts as none.
  [[nodiscard]] std::optional<std::string_view> query(std::string_view name) const;
  [[nodiscard]] bool queryFlag(std::string_view name) const;
  [[nodiscard]] bool isForced() const { return version >= v2024_07 && queryFlag("force"); }
  [[nodiscard]] BatchError invalidQuery(std::string_view name, std::string reason) const;

  /// The names in `$select`, unchecked; none means all.
  [[nodiscard]] std::vector<std::string> selection() const;
  [[nodiscard]] bool wantsStatistics() const;

  // The record that the path names, or its refusal.
  [[nodiscard]] const scheduler::Pool& pool() const;
  [[nodiscard]] const scheduler::Node& node() const;
  [[nodiscard]] const scheduler::Job& job() const;
  [[nodiscard]] const scheduler::Task& task() const;
  [[nodiscard]] const scheduler::Schedule& schedule() const;

  /// Returns the record unless the request's conditional headers refuse it.
  template <class Record>
  Record& ifConditionsHold(Record& record) const;
};

/// Applies the `If-*` headers to something last changed at `modified`.
void checkConditions(const Request& request, Time modified, bool hasETag = true);

template <class Record>
Record& Call::ifConditionsHold(Record& record) const {
  checkConditions(request, record.modified);
  return record;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the account's
}

std::string eTagOf(Time modified);

}  // namespace batchite::api::batch
