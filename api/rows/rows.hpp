#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::api::rows {

inline constexpr int storedFormat = 2;

/// One record as JSON, under a key that matches in any case; or an order to erase records.
struct Row {
  enum class Action : std::uint8_t {
    put,
    erase,
    eraseOwned,  ///< All of its account, kind and owner.
    eraseAccount,
    eraseAll,
  };

  Action action = Action::put;
  std::string account;  ///< Empty for what belongs to the whole emulator.
  std::string_view kind;
  std::string owner;
  std::string id;
  std::string body;
};

/// To be applied in order, all or none.
using Rows = std::vector<Row>;
/// Called after each row is added. It may move the rows so far out of the list, to write them
/// early.
using AfterRow = std::function<void()>;

class RowSource {
 public:
  using Visit =
      std::function<void(const std::string& owner, const std::string& id, std::string_view body)>;

  virtual ~RowSource() = default;

  /// In the order of their keys.
  virtual void forEach(std::string_view account, std::string_view kind, const Visit& visit) = 0;
};

}  // namespace batchite::api::rows
