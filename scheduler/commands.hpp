#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

/// The only way in which the wire changes an account. It reads records as `const`, and hands them
/// to a command, which is a function that takes the account first:
///
///     commands.run(terminateTask, task);
class Commands {
  template <class Type>
  struct Outside {
    using type = Type;
  };
  template <class Record>
  struct Outside<Record&> {
    using type = const Record&;
  };

 public:
  explicit Commands(Account& account) : account_(&account) {}

  [[nodiscard]] const Account& account() const { return *account_; }

  /// Each record among the arguments must be this account's.
  template <class Result, class... Parameters>
  Outside<Result>::type run(Result (*command)(Account&, Parameters...),
                            typename Outside<Parameters>::type... arguments) const {
    return command(*account_, const_cast<Parameters&&>(arguments)...);
  }

 private:
  Account* account_;
};

}  // namespace batchite::scheduler
