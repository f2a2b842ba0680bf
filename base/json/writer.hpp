#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text_buffer.hpp"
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
  JsonWriter& value(Time time);
  JsonWriter& value(Duration duration);
  JsonWriter& value(std::signed_integral auto number) { return integer<std::int64_t>(number); }
  JsonWriter& value(std::unsigned_integral auto number) { return integer<std::uint64_t>(number); }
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
  /// A member whose text is these parts, one after another.
  JsonWriter& joined(std::string_view name, std::initializer_list<std::string_view> parts);

  /// Of the members still to come in the open object, keeps only those in `names`, which must
  /// outlive it. No names keeps all.
  void select(const std::vector<std::string>& names, bool anyCase = false);

  [[nodiscard]] std::string_view text() const { return buffer_.text(); }
  /// Takes back the whole members or items that were written since `text` had this size.
  void cutTo(std::size_t size) { buffer_.cutTo(size); }
  [[nodiscard]] std::string take() { return buffer_.take(); }

 private:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& quote(std::string_view plainText);
  JsonWriter& escape(std::string_view text);
  template <class Integer>
  JsonWriter& integer(Integer number);
  /// Writes a comma if one is due, and returns where up to `bytes` may then be written.
  char* beginItem(std::size_t bytes);
  void applySelection(std::string_view name);
  void dropUnselected();

  TextBuffer<1536> buffer_;
  int depth_ = 0;
  const std::vector<std::string>* selection_ = nullptr;
  int selectionDepth_ = 0;
  bool selectsAnyCase_ = false;
  std::size_t unselectedFrom_ = std::string::npos;
};

}  // namespace batchite
