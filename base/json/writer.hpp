#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace batchite {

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
  JsonWriter& value(Time time) { return quote(formatTime(time)); }
  JsonWriter& value(Duration duration) { return quote(formatDuration(duration)); }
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
  void select(const std::vector<std::string>& names, bool anyCase = false);

  [[nodiscard]] std::string_view text() const { return {buffer_.data(), size_}; }
  /// Takes back the whole members or items that were written since `text` had this size.
  void cutTo(std::size_t size) { size_ = size; }
  [[nodiscard]] std::string take();

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& quote(std::string_view plainText);
  /// Makes the text longer by `bytes`, and returns where they go.
  char* extend(std::size_t bytes);
  /// The same, behind a comma if one is due.
  char* extendList(std::size_t bytes);
  void dropUnselected();

  std::string buffer_;  ///< Longer than the text, since appending to a string is a library call.
  std::size_t size_ = 0;
  int depth_ = 0;
  const std::vector<std::string>* selection_ = nullptr;
  int selectionDepth_ = 0;
  bool selectsAnyCase_ = false;
  std::size_t unselectedFrom_ = std::string::npos;
};

}  // namespace batchite
