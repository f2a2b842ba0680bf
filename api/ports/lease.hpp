#pragma once

#include <functional>
#include <map>
#include <string>

#include "api/http/message.hpp"
#include "api/ports/run_ledger.hpp"

// A fixture that cannot start an emulator of its own leases a running one for each test.

namespace batchite::api {

/// One test's sole use of the emulator.
struct Lease {
  std::string id;
  /// Whether the test's process has gone without ending it. Empty in-process.
  std::function<bool()> isAbandoned;
  /// Answers the request that keeps the test's connection open, once that has come.
  Reply letGo;
  /// The emulator's own, set aside so that the verdict is the test's alone.
  RunLedger ownLedger;
};

struct LeaseTerms {
  std::string account;
  NoticePolicy policy;
};

/// A program on another machine.
struct RemoteClient {
  std::string base;    ///< Where it reaches the emulator, such as `http://127.0.0.1:32768`.
  std::string folder;  ///< Where it will put the files.
  std::map<std::string, std::string> variables;  ///< Those of its own that the emulator's extend.
};

struct RemoteEnvironment {
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> files;  ///< The bytes of each that they name.
};

}  // namespace batchite::api
