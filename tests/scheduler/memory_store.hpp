#pragma once

#include <any>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "api/rows/account_rows.hpp"

namespace batchite::scheduler::testing {

/// Plays the database. It is given only the parts that an account says have changed.
class MemoryStore final : private api::rows::RowSource, private api::rows::Specs {
 public:
  /// Checks that the rows are then those of a save of everything.
  void follow(Account& account);
  /// Checks that it stores as the account did that was followed last.
  std::unique_ptr<Account> restore(const Settings& settings);

 private:
  using Table = std::map<std::tuple<std::string, std::string, std::string>, std::string>;

  void save(Account& account, const Unsaved& parts, Table& table);
  void requireHeld(Account& account, std::string_view rule);
  void forEach(std::string_view account, std::string_view kind, const Visit& visit) override;

  // These specifications come from no request, so they are kept here, by their addresses.
  template <class Spec>
  void keep(api::rows::Archive& archive, Spec& spec, const void* identity);
  void members(api::rows::Archive& archive, PoolConfiguration& configuration) override;
  void members(api::rows::Archive& archive, JobSpec& spec) override;
  void members(api::rows::Archive& archive, ScheduleSpec& spec) override;
  void members(api::rows::Archive& archive, TaskSpec& task) override;
  void members(api::rows::Archive& archive, std::shared_ptr<const SpecialTask>& task) override;

  Table table_;
  Time savedAt_;
  std::map<std::uint64_t, std::any> specs_;
};

}  // namespace batchite::scheduler::testing
