#include "base/json/strict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace batchite {
namespace {

constexpr std::size_t longestQuotation = 60;

/// A value as it may appear in a message: short, on one line, and harmless to a terminal.
std::string quotationOf(const nlohmann::json& value) {
  if (value.is_structured()) return value.is_array() ? "a list" : "an object";
  const std::string text = value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return text.size() > longestQuotation ? text.substr(0, longestQuotation) + "..." : text;
}

std::string placeOfMember(std::string_view parent, const std::string& key) {
  const bool plain =
      !key.empty() && key.size() <= longestQuotation && std::ranges::all_of(key, [](char letter) {
        return lower(letter) >= 'a' && lower(letter) <= 'z';
      });
  if (!plain) return fmt::format("{}[{}]", parent, quotationOf(key));
  return parent.empty() ? key : fmt::format("{}.{}", parent, key);
}

[[noreturn]] void refuseAtPlace(std::string_view place, std::string_view problem) {
  throw std::invalid_argument(fmt::format("{}{}{}", place, place.empty() ? "" : ": ", problem));
}

/// Levenshtein's distance, ignoring case.
std::size_t spellingDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from.substr(0, longestQuotation)) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[at - 1]) ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

/// A first pass, for mistakes such as repeated keys, which the parsed tree no longer shows.
class StrictnessCheck final : public nlohmann::json::json_sax_t {
 public:
  explicit StrictnessCheck(std::string_view text) : text_(text) {}

  bool null() override { return countValue(); }
  bool boolean(bool /*value*/) override { return countValue(); }
  bool number_integer(number_integer_t /*value*/) override { return countValue(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return countValue(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return countValue();
  }
  bool string(string_t& /*value*/) override { return countValue(); }
  bool binary(binary_t& /*value*/) override { return countValue(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    const auto [stored, isNew] = levels_.back().keys.insert(name);
    levels_.back().key = &*stored;
    if (!isNew) refuseAtPlace(place(), "this key is given twice");
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& error) override {
    // The library's own wording, less its prefix and the text it last read, which may be a secret.
    std::string cause = error.what();
    const std::string lastRead = fmt::format("; last read: '{}'", token);
    if (const auto at = cause.find(lastRead); at != std::string::npos) {
      cause.erase(at, lastRead.size());
    }
    const std::size_t dash = cause.find(" - ");
    cause.erase(0, dash != std::string::npos ? dash + 3 : cause.find("] ") + 2);
    // The library's versions word this differently.
    if (text_.empty()) cause = "unexpected end of input";
    if (cause.starts_with("invalid literal")) cause = "this is not JSON; text needs double quotes";

    const std::string_view before = text_.substr(0, position - 1);
    refuseAtPlace(fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                              before.size() - (before.rfind('\n') + 1) + 1),
                  cause.substr(0, 2 * longestQuotation));
  }

 private:
  struct Level {
    std::set<std::string> keys;
    const std::string* key = nullptr;  ///< The latest; null in a list.
    std::size_t values = 0;
  };

  bool countValue() {
    if (!levels_.empty()) ++levels_.back().values;
    return true;
  }

  bool enter() {
    if (levels_.size() == maxStrictJsonDepth) {
      refuseAtPlace("", fmt::format("nested more than {} levels deep", maxStrictJsonDepth));
    }
    levels_.emplace_back();
    return true;
  }

  bool leave() {
    levels_.pop_back();
    return countValue();
  }

  [[nodiscard]] std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      path = level.key != nullptr ? placeOfMember(path, *level.key)
                                  : fmt::format("{}[{}]", path, level.values);
    }
    return path;
  }

  std::string_view text_;
  std::vector<Level> levels_;
};

}  // namespace

nlohmann::json parseStrictJson(std::string_view text) {
  // All JSON has an ASCII character, which UTF-16 writes with a zero byte, BOM or not.
  if (text.find('\0') != std::string_view::npos) {
    refuseAtPlace("", "the text has zero bytes, as UTF-16 does; save it as UTF-8");
  }
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(byteOrderMark)) text.remove_prefix(byteOrderMark.size());

  StrictnessCheck check(text);
  nlohmann::json::sax_parse(text, &check, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

void readStrictJson(std::string_view text, const std::function<void(const JsonField&)>& read) {
  const nlohmann::json root = parseStrictJson(text);
  read(JsonField(root));
}

void JsonField::readObject(const std::vector<Key>& keys) const {
  for (const auto& [name, member] : members()) {
    if (std::ranges::find(keys, name, &Key::name) != keys.end()) continue;
    const auto nearest = std::ranges::min_element(
        keys, {}, [&given = name](const Key& key) { return spellingDistance(given, key.name); });
    member.refuse(fmt::format("unknown key; the nearest known one is \"{}\"", nearest->name));
  }
  for (const Key& key : keys) {
    if (const auto found = value_->find(key.name); found != value_->end()) {
      key.read(JsonField(*found, placeOfMember(place_, found.key())));
    } else if (key.required) {
      refuse(fmt::format("\"{}\" is missing", key.name));
    }
  }
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  if (!value_->is_object()) expected("an object");
  std::vector<std::pair<std::string, JsonField>> fields;
  for (const auto& [name, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
    fields.emplace_back(name, JsonField(value, placeOfMember(place_, name)));
  }
  return fields;
}

std::vector<JsonField> JsonField::items() const {
  if (!value_->is_array()) expected("a list");
  std::vector<JsonField> fields;
  for (const nlohmann::json& item : *value_) {
    fields.emplace_back(item, fmt::format("{}[{}]", place_, fields.size()));
  }
  return fields;
}

const std::string& JsonField::text() const {
  if (!value_->is_string()) expected("a string");
  return value_->get_ref<const std::string&>();
}

bool JsonField::boolean() const {
  if (!value_->is_boolean()) expected("true or false");
  return value_->get<bool>();
}

int JsonField::integer(int least, int most) const {
  if (!value_->is_number() || number() != std::floor(number()) || number() < least ||
      number() > most) {
    expected(fmt::format("a whole number from {} to {}", least, most));
  }
  return value_->get<int>();
}

std::uint64_t JsonField::unsigned64() const {
  if (!value_->is_number_integer() || number() < 0) expected("a whole number from 0 to 2^64 - 1");
  return value_->get<std::uint64_t>();
}

double JsonField::number() const {
  if (!value_->is_number()) expected("a number");
  return value_->get<double>();
}

Duration JsonField::duration() const {
  const auto length = value_->is_string() ? parseDuration(text()) : std::nullopt;
  if (!length) expected("an ISO 8601 duration such as \"PT1M30S\"");
  if (*length < Duration::zero()) expected("a duration that is not negative");
  return *length;
}

Time JsonField::time() const {
  std::string written = value_->is_string() ? text() : "";
  std::ranges::replace(written, ' ', 'T');  // As people type it, and RFC 3339 allows.
  const auto moment = parseTime(written);
  if (!moment) expected("an ISO 8601 time such as \"2030-01-31T09:00:00Z\"");
  return *moment;
}

std::size_t JsonField::choice(std::span<const std::string_view> names) const {
  for (std::size_t index = 0; value_->is_string() && index < names.size(); ++index) {
    if (equalNoCase(text(), names[index])) return index;
  }
  expected(fmt::format("{} or {}", fmt::join(names.first(names.size() - 1), ", "), names.back()));
}

void JsonField::refuse(std::string_view problem) const {
  refuseAtPlace(place_, problem);
}

void JsonField::expected(std::string_view what) const {
  refuse(fmt::format("expected {}, but got {}", what, quotationOf(*value_)));
}

}  // namespace batchite
