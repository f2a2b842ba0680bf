#include "api/json_writer.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

namespace batchite::api {

void JsonWriter::separate() {
  if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') {
    text_ += ',';
  }
}

void JsonWriter::dropUnselected() {
  if (unselectedFrom_ != std::string::npos) {
    text_.resize(std::exchange(unselectedFrom_, std::string::npos));
  }
}

JsonWriter& JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
  ++depth_;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  if (selection_ != nullptr && depth_ == selectionDepth_) {
    dropUnselected();
    selection_ = nullptr;
  }
  text_ += bracket;
  --depth_;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  // An unwanted member is written and then cut off, so that no caller has to ask.
  if (selection_ != nullptr && depth_ == selectionDepth_) {
    dropUnselected();
    if (std::ranges::find(*selection_, name) == selection_->end()) unselectedFrom_ = text_.size();
  }
  separate();
  text_.append(1, '"').append(name).append("\":");
  return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char byte) {
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
  });
  if (!plain) {
    return raw(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  separate();
  text_.append(1, '"').append(text).append(1, '"');
  return *this;
}

JsonWriter& JsonWriter::value(double number) {
  return raw(nlohmann::json(number).dump());
}

JsonWriter& JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json;
  return *this;
}

void JsonWriter::select(const std::vector<std::string>& names) {
  if (names.empty()) return;
  selection_ = &names;
  selectionDepth_ = depth_;
}

}  // namespace batchite::api
