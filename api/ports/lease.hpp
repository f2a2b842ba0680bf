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
  /// Answers the test's `hold` request, if it has sent one.
  Reply letGo;
  /// The emulator's ledger, set aside while the test has its own.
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
  std::map<std::string, std::string> variables;  ///< Its variables that the emulator adds to.
};

struct RemoteEnvironment {
  std::map<std::string, std::string> variables;
  std::map<std::string, std::string> files;  ///< The content of each file that they name.
};

}  // namespace batchite::api
