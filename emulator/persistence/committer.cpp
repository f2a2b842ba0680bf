#include "emulator/persistence/committer.hpp"

#include <algorithm>
#include <exception>
#include <future>
#include <iterator>
#include <memory>
#include <utility>

namespace batchite::emulator {
namespace {

constexpr auto commitRetryPause = std::chrono::seconds(1);

}  // namespace

Committer::Committer(const std::string& path, EventLoop& loop, Subject& subject)
    : loop_(loop), subject_(subject), database_(std::in_place, path, Database::Use::data) {}

Committer::~Committer() {
  writer_.post([this] { database_.reset(); });
}

bool Committer::hasNews() const {
  return subject_.hasChanges() || (current_ && !current_->onlyRetries);
}

void Committer::abandon(std::string cause) {
  causeOfLoss_ = failure_ = std::move(cause);
  unusable_ = true;
  retry_ = RealTime::min();
}

void Committer::whenSettled(std::uint64_t mark, Durability::Settled settled) {
  auto then = [this, mark, settled = std::move(settled)] {
    const Durability::Loss loss{causeOfLoss_, !unusable_};
    settled(mark == losses_ && !unusable_ ? nullptr : &loss);
  };
  if (!paused() && (subject_.hasChanges() || !next_.actions.empty())) {
    next_.waiters.emplace_back(std::move(then));
    commitSoon();
  } else if (!paused() && current_) {
    current_->waiters.emplace_back(std::move(then));
  } else {
    then();
  }
}

RealTime Committer::review() {
  if (current_) return RealTime::max();
  if (paused()) {
    if (std::chrono::steady_clock::now() < retry_) return retry_;
    commitSoon();
  } else if (subject_.hasChanges() || !next_.actions.empty() || !next_.waiters.empty()) {
    commitSoon();
  }
  return RealTime::max();
}

/// The commit is put off a little, so that the current request and those already read join its
/// group.
void Committer::commitSoon() {
  if (current_ || std::exchange(posted_, true)) return;
  loop_.post([this] {
    posted_ = false;
    commit();
  });
}

void Committer::commit() {
  if (unusable_) {
    reload({});
    return;
  }
  next_.onlyRetries = paused();
  try {
    gatherRows();
  } catch (const std::exception& error) {
    // The subject no longer counts the changes as unsaved, so no later commit would write them.
    takeBackStagedRows();
    failure_ = error.what();
    reload({});
    return;
  }
  current_ = std::exchange(next_, {});
  writer_.post([this, &rows = current_->rows] {
    try {
      if (stagingFailure_) std::rethrow_exception(std::exchange(stagingFailure_, nullptr));
      database_->commit(rows);
      rows = {};
      loop_.post([this] { succeed(); });
    } catch (const std::exception& error) {
      loop_.post([this, cause = std::string(error.what())] { fail(cause); });
    }
  });
}

/// Hands rows to the writer in batches, so that it inserts the first while the rest are being made.
void Committer::gatherRows() {
  // A retry keeps all its rows, because it must send them again if it fails.
  if (next_.onlyRetries) return subject_.takeChanges(next_.rows, {});
  writer_.post([] {});  // Waking it takes as long as making the first batch.
  subject_.takeChanges(next_.rows, [this] {
    if (next_.rows.size() >= Database::rowsPutAtOnce) stageRows();
  });
}

void Committer::stageRows() {
  writer_.post([this, rows = std::exchange(next_.rows, {})] {
    try {
      if (!stagingFailure_) database_->stage(rows);
    } catch (const std::exception&) {
      stagingFailure_ = std::current_exception();
    }
  });
  next_.rows.reserve(Database::rowsPutAtOnce);
}

/// Blocks until the writer is idle, so that the caller can read the database.
void Committer::takeBackStagedRows() {
  const auto done = std::make_shared<std::promise<void>>();
  const std::future<void> idle = done->get_future();
  writer_.post([this, done] {
    stagingFailure_ = nullptr;
    database_->takeBackStaged();
    done->set_value();
  });
  idle.wait();
}

void Committer::succeed() {
  if (!unusable_) failure_.clear();
  if (current_->actions.empty()) {
    finish();
    return;
  }
  const Durability::Hold hold(nullptr, [this](void*) { loop_.post([this] { finish(); }); });
  for (const Action& action : std::exchange(current_->actions, {})) action(hold);
}

void Committer::fail(const std::string& cause) {
  failure_ = cause;
  if (current_->onlyRetries && !subject_.hasChanges()) {
    retry_ = std::chrono::steady_clock::now() + commitRetryPause;
    next_.rows = std::move(current_->rows);
    next_.actions = std::move(current_->actions);
    finish();
    return;
  }
  // Later changes depend on the failed group, so they are lost with it.
  reload(std::move(std::exchange(current_, std::nullopt)->waiters));
}

void Committer::reload(std::vector<std::function<void()>> waiters) {
  ++losses_;
  causeOfLoss_ = failure_;
  std::ranges::move(next_.waiters, std::back_inserter(waiters));
  next_ = {};
  retry_ = std::chrono::steady_clock::now() + commitRetryPause;
  try {
    subject_.reload(failure_);
    subject_.takeChanges(next_.rows, {});
    unusable_ = false;
  } catch (const std::exception& error) {
    failure_ = error.what();
    unusable_ = true;
  }
  for (const auto& waiter : waiters) waiter();
  subject_.resume();
}

void Committer::finish() {
  const Group done = *std::exchange(current_, std::nullopt);
  for (const auto& waiter : done.waiters) waiter();
  subject_.resume();
}

}  // namespace batchite::emulator
