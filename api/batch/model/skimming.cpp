#include "api/batch/model/skimming.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/quick_text.hpp"
#include "base/text.hpp"

namespace batchite::api::batch {
namespace {

/// If this many tasks at the start all differ, the rest probably do too, so skimming stops.
constexpr std::size_t itemsTried = 10;

/// The text of one task, and of its id and command line with their quotes.
struct ItemText {
  std::string_view whole;
  std::string_view id;
  std::string_view commandLine;
  bool isAmbiguous = false;  ///< A repeated or oddly spelt name might override one of the two.

  [[nodiscard]] bool canRepeat() const {
    return !isAmbiguous && !id.empty() && !commandLine.empty();
  }

  /// What comes before, between and after the two strings.
  [[nodiscard]] std::array<std::string_view, 3> frame() const {
    const bool idIsFirst = id.data() < commandLine.data();
    const std::string_view first = idIsFirst ? id : commandLine;
    const std::string_view second = idIsFirst ? commandLine : id;
    return {std::string_view(whole.begin(), first.begin()),
            std::string_view(first.end(), second.begin()),
            std::string_view(second.end(), whole.end())};
  }

  void noteMember(std::string_view name, std::string_view text) {
    const auto note = [&](std::string_view& member, std::string_view spelling) {
      if (!equalNoCase(name, spelling)) return;
      if (name != spelling || text.empty() || !member.empty()) isAmbiguous = true;
      member = text;
    };
    note(id, R"("id")");
    note(commandLine, R"("commandLine")");
    if (name.find('\\') != std::string_view::npos) isAmbiguous = true;
  }
};

/// Recognises only strings and brackets. The JSON parser checks everything else later.
class Skimmer {
 public:
  explicit Skimmer(std::string_view text) : rest_(text) {}

  /// Moves past the tokens and the space around them. Returns whether they were all there.
  bool take(std::initializer_list<std::string_view> tokens) {
    skipSpace();
    return std::ranges::all_of(tokens, [this](std::string_view token) {
      if (!rest_.starts_with(token)) return false;
      rest_.remove_prefix(token.size());
      skipSpace();
      return true;
    });
  }

  [[nodiscard]] bool isAtEnd() const { return rest_.empty(); }

  std::optional<ItemText> takeObject() {
    if (!rest_.starts_with('{')) return std::nullopt;
    const std::string_view start = rest_;
    ItemText item;
    for (std::size_t depth = 0; !rest_.empty();) {
      const char next = rest_.front();
      if (next == '"') {
        const std::string_view name = takeString();
        if (depth == 1 && take({":"})) item.noteMember(name, takeString());
        continue;
      }
      rest_.remove_prefix(1);
      if (next == '{' || next == '[') ++depth;
      if ((next == '}' || next == ']') && --depth == 0) {
        item.whole = start.substr(0, start.size() - rest_.size());
        return item;
      }
    }
    return std::nullopt;
  }

 private:
  void skipSpace() {
    const auto isSpace = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (!rest_.empty() && isSpace(rest_.front())) rest_.remove_prefix(1);
  }

  /// With its quotes. Empty if something else comes next.
  std::string_view takeString() {
    if (!rest_.starts_with('"')) return {};
    std::size_t last = 1;
    while (last < rest_.size() && rest_[last] != '"') last += rest_[last] == '\\' ? 2 : 1;
    const std::string_view quoted = rest_.substr(0, last + 1);
    rest_.remove_prefix(quoted.size());
    return quoted;
  }

  std::string_view rest_;
};

/// Nothing if it is not a valid string.
std::optional<std::string> unquote(std::string_view quoted) {
  const auto needsParser = [](unsigned char byte) {
    return byte < 0x20 || byte >= 0x80 || byte == '\\';
  };
  if (!anyByte(quoted, needsParser)) return std::string(quoted.substr(1, quoted.size() - 2));
  const auto json = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
  return json.is_string() ? std::optional(json.get<std::string>()) : std::nullopt;
}

std::optional<RepeatedItem> asRepetitionOf(const ItemText& before, const ItemText& item,
                                           std::size_t index) {
  if (!before.canRepeat() || !item.canRepeat() || before.frame() != item.frame()) {
    return std::nullopt;
  }
  auto id = unquote(item.id);
  auto commandLine = unquote(item.commandLine);
  if (!id || !commandLine) return std::nullopt;
  return RepeatedItem{index, std::move(*id), std::move(*commandLine)};
}

}  // namespace

SkimmedCollection skimCollection(std::string_view body) {
  Skimmer skimmer(body);
  if (!skimmer.take({"{", R"("value")", ":", "["})) return {};
  SkimmedCollection skimmed{.rest = R"({"value":[)"};
  constexpr std::size_t usualCount = 100;
  skimmed.repeated.reserve(usualCount);
  ItemText before;
  for (std::size_t index = 0; index == 0 || skimmer.take({","}); ++index) {
    const std::optional<ItemText> item = skimmer.takeObject();
    if (!item || (index == itemsTried && skimmed.repeated.empty())) return {};
    if (auto repeated = asRepetitionOf(before, *item, index)) {
      skimmed.repeated.push_back(std::move(*repeated));
    } else {
      skimmed.rest.append(index > 0 ? "," : "").append(item->whole);
      before = *item;
    }
  }
  if (!skimmer.take({"]", "}"}) || !skimmer.isAtEnd()) return {};
  skimmed.rest += "]}";
  return skimmed;
}

}  // namespace batchite::api::batch
