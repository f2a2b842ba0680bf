#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <nlohmann/json_fwd.hpp>

#include "base/compact/boxed.hpp"
#include "base/compact/optional_time.hpp"
#include "base/compact/short_text.hpp"
#include "base/json/writer.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::api::rows {

/// Moves values to or from JSON, so that a record's members are listed once for both directions: by
/// a method `members(archive)`, or by a function `members(archive, record)` in this namespace.
///
/// A member that is zero, false or empty is left out, and one that is missing is read as that. So a
/// member can be added without a new format. What cannot be read is thrown as a `std::exception`.
class Archive {
 public:
  using Members = std::function<void(Archive&)>;

  /// The JSON object of the members that `members` lists.
  static std::string save(const Members& members);
  /// The same, but it reuses this archive's buffer.
  std::string saveNext(const Members& members);
  /// Timers are set on `timeline`.
  static void load(std::string_view body, const Members& members,
                   scheduler::Timeline* timeline = nullptr);

  [[nodiscard]] bool loading() const { return in_ != nullptr; }

  template <class Value>
  Archive& operator()(std::string_view name, Value& value) {
    if (loading()) {
      transferFrom(member(name), value);
    } else if (!isBlank(value)) {
      const std::size_t before = out_.text().size();
      const std::size_t start = out_.key(name).text().size();
      transfer(value);
      if (!nullable<Value> && out_.text().substr(start) == "{}") out_.cutTo(before);
    }
    return *this;
  }

  /// Stores the members of a boxed value as if they were the record's own. `list` names them.
  template <class Value>
  void unboxed(Boxed<Value>& box, const auto& list) {
    if (loading()) {
      Value value;
      list(value);
      box = Boxed(std::move(value));
    } else if (box.isHeld()) {
      list(box.edit());
    }
  }

  // For a member with a form of its own:
  JsonWriter& out() { return out_; }
  /// Null if it is missing.
  [[nodiscard]] const nlohmann::json& member(std::string_view name) const;

 private:
  template <class Value>
  static constexpr bool nullable = requires(Value& value) {
    *value;
    value.reset();
  };

  template <class Value>
  static bool isBlank(const Value& value) {
    if constexpr (nullable<Value>) {
      return !value;
    } else if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else if constexpr (std::is_scalar_v<Value> || std::same_as<Value, Time> ||
                         std::same_as<Value, Duration>) {
      return value == Value{};
    } else if constexpr (std::same_as<Value, scheduler::Timer>) {
      return !value.isSet();
    } else {
      return false;
    }
  }

  template <class Value>
  void transferFrom(const nlohmann::json& source, Value& value) {
    const nlohmann::json* parent = std::exchange(in_, &source);
    transfer(value);
    in_ = parent;
  }

  void transfer(bool& flag);
  void transfer(std::int64_t& number);
  void transfer(std::uint64_t& number);
  void transfer(double& number);
  void transfer(std::string& text);
  void transfer(ShortText& text);
  void transfer(Duration& duration);
  void transfer(Time& time);
  void transfer(OptionalTime& time);
  void transfer(scheduler::Timer& timer);

  template <class Value>
  void transfer(std::optional<Value>& value) {
    if (loading() && isNull()) {
      value.reset();
    } else {
      transfer(loading() ? value.emplace() : *value);
    }
  }

  template <class Value>
  void transfer(std::shared_ptr<Value>& pointer) {
    using Mutable = std::remove_const_t<Value>;
    if (loading()) pointer = isNull() ? nullptr : std::make_shared<Mutable>();
    if (pointer) transfer(const_cast<Mutable&>(*pointer));
  }

  template <class First, class Second>
  void transfer(std::pair<First, Second>& pair) {
    auto& first = const_cast<std::remove_const_t<First>&>(pair.first);
    if (loading()) {
      transferFrom(item(0), first);
      transferFrom(item(1), pair.second);
      return;
    }
    out_.beginArray();
    transfer(first);
    transfer(pair.second);
    out_.endArray();
  }

  template <class Value>
  void transfer(Value& value) {
    if constexpr (std::is_enum_v<Value> && requires { scheduler::Spelling<Value>::names; }) {
      transferByName(value);
    } else if constexpr (std::is_scalar_v<Value>) {
      auto number = static_cast<std::int64_t>(value);
      transfer(number);
      value = static_cast<Value>(number);
    } else if constexpr (std::ranges::range<Value>) {
      transferItems(value);
    } else {
      if (!loading()) out_.beginObject();
      if constexpr (requires { value.members(*this); }) {
        value.members(*this);
      } else {
        members(*this, value);
      }
      if (!loading()) out_.endObject();
    }
  }

  template <class Enum>
  void transferByName(Enum& value) {
    if (!loading()) {
      out_.value(scheduler::nameOf(value));
      return;
    }
    std::string name;
    transfer(name);
    const auto named = name.empty() ? Enum{} : scheduler::enumNamed<Enum>(name);
    if (!named) throw std::runtime_error("'" + name + "' is not a known value");
    value = *named;
  }

  /// A map is a list of pairs.
  template <class Items>
  void transferItems(Items& items) {
    using Item = Items::value_type;
    if (!loading()) {
      out_.beginArray();
      for (const Item& one : items) transfer(const_cast<Item&>(one));
      out_.endArray();
    } else if constexpr (requires { items.clear(); }) {
      items.clear();
      for (std::size_t index = 0; index < itemCount(); ++index) {
        Item one{};
        transferFrom(item(index), one);
        items.insert(items.end(), std::move(one));
      }
    } else {
      for (std::size_t index = 0; index < itemCount(); ++index) {
        transferFrom(item(index), items.at(index));
      }
    }
  }

  [[nodiscard]] bool isNull() const;
  [[nodiscard]] std::size_t itemCount() const;
  [[nodiscard]] const nlohmann::json& item(std::size_t index) const;

  JsonWriter out_;
  const nlohmann::json* in_ = nullptr;
  scheduler::Timeline* timeline_ = nullptr;
};

inline void members(Archive& archive, NameValue& pair) {
  archive("name", pair.name)("value", pair.value);
}

}  // namespace batchite::api::rows
