#include "base/json/writer.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/quick_text.hpp"
#include "base/text.hpp"

namespace batchite {

inline char* JsonWriter::extend(std::size_t bytes) {
  constexpr std::size_t usualBytes = 1536;
  if (buffer_.size() - size_ < bytes) buffer_.resize(std::max(usualBytes, 2 * (size_ + bytes)));
  return &buffer_[std::exchange(size_, size_ + bytes)];
}

inline char* JsonWriter::extendList(std::size_t bytes) {
  const char last = size_ > 0 ? buffer_[size_ - 1] : '[';
  if (last != '{' && last != '[' && last != ':') *extend(1) = ',';
  return extend(bytes);
}

void JsonWriter::dropUnselected() {
  if (unselectedFrom_ != std::string::npos) {
    size_ = std::exchange(unselectedFrom_, std::string::npos);
  }
}

JsonWriter& JsonWriter::open(char bracket) {
  *extendList(1) = bracket;
  ++depth_;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  if (selection_ != nullptr && depth_ == selectionDepth_) {
    dropUnselected();
    selection_ = nullptr;
  }
  *extend(1) = bracket;
  --depth_;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  // An unwanted member is written and then cut off, so that no caller has to ask.
  if (selection_ != nullptr && depth_ == selectionDepth_) {
    dropUnselected();
    const auto matches = [&](const std::string& wanted) {
      return selectsAnyCase_ ? equalNoCase(wanted, name) : wanted == name;
    };
    if (std::ranges::none_of(*selection_, matches)) unselectedFrom_ = size_;
  }
  quote(name);
  *extend(1) = ':';
  return *this;
}

JsonWriter& JsonWriter::quote(std::string_view plainText) {
  char* start = extendList(plainText.size() + 2);
  *start = '"';
  start[1 + plainText.copy(start + 1, plainText.size())] = '"';
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const auto isSpecial = [](unsigned char byte) {
    return byte < 0x20 || byte >= 0x7f || byte == '"' || byte == '\\';
  };
  if (!anyByte(text, isSpecial)) return quote(text);
  return raw(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

JsonWriter& JsonWriter::value(double number) {
  return raw(nlohmann::json(number).dump());
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  json.copy(extendList(json.size()), json.size());
  return *this;
}

std::string JsonWriter::take() {
  buffer_.resize(std::exchange(size_, 0));
  return std::exchange(buffer_, {});
}

void JsonWriter::select(const std::vector<std::string>& names, bool anyCase) {
  if (names.empty()) return;
  selection_ = &names;
  selectionDepth_ = depth_;
  selectsAnyCase_ = anyCase;
}

}  // namespace batchite
