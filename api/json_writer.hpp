#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/time.hpp"

namespace batchite::api {

/// Writes JSON straight to a buffer.
class JsonWriter {
 public:
  JsonWriter& beginObject() { return open('{'); }
  JsonWriter& endObject() { return close('}'); }
  JsonWriter& beginArray() { return open('['); }
  JsonWriter& endArray() { return close(']'); }
  /// `name` is one of ours, and needs no escaping.
  JsonWriter& key(std::string_view name);

  /// Bytes that are not UTF-8 become U+FFFD.
  JsonWriter& value(std::string_view text);
  JsonWriter& value(const char* text) { return value(std::string_view(text)); }
  JsonWriter& value(bool flag) { return raw(flag ? "true" : "false"); }
  JsonWriter& value(double number);
  JsonWriter& value(Time time) { return value(formatTime(time)); }
  JsonWriter& value(Duration duration) { return value(formatDuration(duration)); }
  JsonWriter& value(std::integral auto number) { return raw(std::to_string(number)); }
  JsonWriter& raw(std::string_view json);

  template <class Value>
  JsonWriter& member(std::string_view name, const Value& content) {
    return key(name).value(content);
  }
  /// What is not set is left out, never null.
  template <class Value>
  JsonWriter& member(std::string_view name, const std::optional<Value>& content) {
    return content ? member(name, *content) : *this;
  }

  /// Of the members still to come in the open object, keeps only those in `names`, which must
  /// outlive it. No names keeps all.
  void select(const std::vector<std::string>& names);

  [[nodiscard]] std::string take() { return std::move(text_); }

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  void separate();
  void dropUnselected();

  std::string text_;
  int depth_ = 0;
  const std::vector<std::string>* selection_ = nullptr;
  int selectionDepth_ = 0;
  std::size_t unselectedFrom_ = std::string::npos;
};

}  // namespace batchite::api
