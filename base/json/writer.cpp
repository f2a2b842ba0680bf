#include "base/json/writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/quick_text.hpp"
#include "base/text.hpp"

namespace batchite {
namespace {

/// The longest 64-bit integer, with its sign.
constexpr std::size_t mostIntegerDigits = 20;

constexpr auto isSpecialInJson = [](unsigned char byte) {
  // One comparison finds both ends: adding 1 makes the bytes from 0x7f up negative or zero.
  return static_cast<signed char>(byte + 1) <= ' ' || byte == '"' || byte == '\\';
};

bool needsEscapes(std::string_view text) {
  // `anyByte` tests many bytes at once. For short values, which most are, a table is faster.
  static constexpr auto table = [] {
    std::array<bool, 256> special{};
    for (std::size_t byte = 0; byte < special.size(); ++byte) {
      special[byte] = isSpecialInJson(static_cast<unsigned char>(byte));
    }
    return special;
  }();
  if (text.size() >= 16) return anyByte(text, isSpecialInJson);
  return std::ranges::any_of(text, [](unsigned char byte) { return table[byte]; });
}

}  // namespace

inline char* JsonWriter::beginItem(std::size_t bytes) {
  char* at = buffer_.room(bytes + 1);
  const char last = buffer_.size() > 0 ? at[-1] : '[';
  if (last != ':' && last != '{' && last != '[') *at++ = ',';
  return at;
}

void JsonWriter::dropUnselected() {
  if (unselectedFrom_ != std::string::npos)
    cutTo(std::exchange(unselectedFrom_, std::string::npos));
}

/// An unwanted member is written and then cut off, so that no caller has to ask.
void JsonWriter::applySelection(std::string_view name) {
  dropUnselected();
  const auto matches = [&](const std::string& wanted) {
    return selectsAnyCase_ ? equalNoCase(wanted, name) : wanted == name;
  };
  if (std::ranges::none_of(*selection_, matches)) unselectedFrom_ = buffer_.size();
}

JsonWriter& JsonWriter::open(char bracket) {
  buffer_.endAt(putText(beginItem(1), {&bracket, 1}));
  ++depth_;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  if (selection_ != nullptr && depth_ == selectionDepth_) {
    dropUnselected();
    selection_ = nullptr;
  }
  buffer_.append(bracket);
  --depth_;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  if (selection_ != nullptr && depth_ == selectionDepth_) applySelection(name);
  char* at = putText(beginItem(name.size() + 3), "\"");
  buffer_.endAt(putText(putText(at, name), "\":"));
  return *this;
}

JsonWriter& JsonWriter::quote(std::string_view plainText) {
  char* at = putText(beginItem(plainText.size() + 2), "\"");
  buffer_.endAt(putText(putText(at, plainText), "\""));
  return *this;
}

JsonWriter& JsonWriter::escape(std::string_view text) {
  return raw(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

JsonWriter& JsonWriter::value(std::string_view text) {
  return needsEscapes(text) ? escape(text) : quote(text);
}

JsonWriter& JsonWriter::joined(std::string_view name,
                               std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  char* const start = putText(key(name).beginItem(size + 2), "\"");
  char* at = start;
  for (const std::string_view part : parts) at = putText(at, part);
  if (needsEscapes({start, size})) return escape(concatenate(parts));
  buffer_.endAt(putText(at, "\""));
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  return raw(nlohmann::json(number).dump());
}

template <class Integer>
JsonWriter& JsonWriter::integer(Integer number) {
  char* at = beginItem(mostIntegerDigits);
  buffer_.endAt(std::to_chars(at, at + mostIntegerDigits, number).ptr);
  return *this;
}
template JsonWriter& JsonWriter::integer(std::int64_t);
template JsonWriter& JsonWriter::integer(std::uint64_t);

JsonWriter& JsonWriter::value(Time time) {
  char* at = putText(beginItem(maxTimeBytes + 2), "\"");
  buffer_.endAt(putText(putTime(at, time), "\""));
  return *this;
}

JsonWriter& JsonWriter::value(Duration duration) {
  char* at = putText(beginItem(maxTimeBytes + 2), "\"");
  buffer_.endAt(putText(putDuration(at, duration), "\""));
  return *this;
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  buffer_.endAt(putText(beginItem(json.size()), json));
  return *this;
}

void JsonWriter::select(const std::vector<std::string>& names, bool anyCase) {
  if (names.empty()) return;
  selection_ = &names;
  selectionDepth_ = depth_;
  selectsAnyCase_ = anyCase;
}

}  // namespace batchite
