#pragma once

#include <functional>
#include <memory>

#include "api/service.hpp"
#include "emulator/engine/hosted_accounts.hpp"
#include "emulator/engine/pacer.hpp"

namespace batchite::emulator {

/// Has each request served on an up-to-date state, and lets its answer out when the time has come.
class Reception {
 public:
  Reception(api::Service& service, HostedAccounts& accounts, Pacer& pacer)
      : service_(service), accounts_(accounts), pacer_(pacer), shared_(accounts.shared()) {}

  /// For a request that came to `listener`'s port.
  void handle(const api::Request& request, HostedAccount& listener, api::Reply reply);

 private:
  struct Visit;
  using VisitPtr = std::shared_ptr<Visit>;

  // The stages of a request, in their order.
  void awaitTransitions(const api::Request& request, HostedAccount& listener, api::Reply reply);
  void admit(const api::Request& request, HostedAccount& listener, api::Reply reply);
  void serve(const api::Request& request, HostedAccount& listener, api::Reply reply);
  api::Reply replyOf(VisitPtr visit);
  void awaitCommit(const VisitPtr& visit);
  void record(const VisitPtr& visit);
  void awaitConsequences(const VisitPtr& visit);
  void awaitMounts(const VisitPtr& visit);
  void awaitDelay(const VisitPtr& visit);
  void send(const VisitPtr& visit);

  /// Holds once the accounts have done all that is to happen at the time they have now.
  [[nodiscard]] std::function<bool()> endOfInstant() const;

  api::Service& service_;
  HostedAccounts& accounts_;
  Pacer& pacer_;
  const Facilities& shared_;
};

}  // namespace batchite::emulator
