#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// Takes the next step of a run that had to wait, unless it has been killed meanwhile, and reports
/// what the step throws.
using Resume = std::function<void(const std::function<void()>& step)>;

/// Runs the emulator's own commands through the supervisor, so that none blocks the worker or
/// outlives the emulator. Only `takeEnd` and `close` may be called off the worker's thread.
class Errands {
 public:
  struct Outcome {
    bool succeeded = false;
    std::string printed;  ///< Its standard output if it succeeded, and otherwise why it failed.
  };
  using Then = std::function<void(const Outcome&)>;
  using Post = std::function<void(std::function<void()>)>;

  /// `post` gives work to the worker. `launch` throws if it cannot.
  Errands(Post post, std::function<void(const Launch&)> launch)
      : post_(std::move(post)), launch_(std::move(launch)) {}

  /// Runs `plan` in `folder`, or joins the errand of that `purpose` if one is under way.
  void run(const std::string& purpose, const std::string& folder, Launch plan, Resume resume,
           Then then);
  /// Returns whether it was an errand that ended.
  bool takeEnd(const scheduler::ProcessEnded& ended);
  /// Nothing more is posted to the worker.
  void close();

 private:
  struct Errand {
    std::string purpose;
    std::string outputFile;
    std::string errorFile;
    std::vector<std::pair<Resume, Then>> waiting;
  };

  /// Errands' ids start above any id that the scheduler gives a run.
  static constexpr scheduler::RunId firstId = scheduler::RunId{1} << 63U;

  void finish(const scheduler::ProcessEnded& ended);

  Post post_;
  std::function<void(const Launch&)> launch_;
  std::map<scheduler::RunId, Errand> underWay_;
  scheduler::RunId nextId_ = firstId;
  std::mutex mutex_;
  bool closed_ = false;
};

}  // namespace batchite::emulator
