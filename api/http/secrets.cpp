#include "api/http/secrets.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/json/depth.hpp"

namespace batchite::api {
namespace {

constexpr std::string_view hiddenText = "(hidden)";
constexpr std::size_t shortestSecret = 8;
/// Of Batch's and Storage's 64-byte keys in base64, before the `==`.
constexpr std::size_t keyLetters = 86;

constexpr std::string_view secretPunctuation = "%+/=._~-";

/// What is followed by a secret in a URL, a connection string, mount options or a refusal.
constexpr auto secretLabels = std::to_array<std::string_view>(
    {"sig=", "sig%3D", "AccountKey=", "password=", "client_secret=", "client_assertion=",
     "access_token=", "signature found in the HTTP request '"});

/// Where the letters, digits and `punctuation` that start at `from` end.
std::size_t endOfRun(std::string_view text, std::size_t from, std::string_view punctuation) {
  while (from < text.size() && isSpeltWith(text.substr(from, 1), punctuation)) ++from;
  return from;
}

/// A password may hold any sign, so it ends only at a blank, a quote, a comma or a semicolon. A
/// backslash ends it too, because in JSON that starts an escape.
std::size_t endOfPassword(std::string_view text, std::size_t from) {
  return std::min(text.find_first_of(" \t\r\n\"',;\\", from), text.size());
}

/// A part of a text, which is empty if `from` is `to`.
struct Stretch {
  std::size_t from = 0;
  std::size_t to = 0;
};

/// The secret that follows a label such as `sig=`, if such a label ends at `at`.
Stretch labelledSecretAfter(std::string_view text, std::size_t at) {
  const std::size_t from = at + 1;
  for (const std::string_view label : secretLabels) {
    if (from < label.size() || !equalNoCase(text.substr(from - label.size(), label.size()), label))
      continue;
    return {from, label == "password=" ? endOfPassword(text, from)
                                       : endOfRun(text, from, secretPunctuation)};
  }
  return {};
}

/// A JSON web token, or as much of one as is left in a text that was cut short.
Stretch tokenAt(std::string_view text, std::size_t at) {
  if (!text.substr(at).starts_with("eyJ")) return {};
  // The search is bounded, so that a long run of `eyJ` does not take quadratic time.
  const std::size_t headerEnd = endOfRun(text.substr(0, at + 512), at, "_-");
  if (!text.substr(headerEnd).starts_with(".eyJ")) return {};
  return {at, endOfRun(text, headerEnd, "._-")};
}

Stretch keyEndingAt(std::string_view text, std::size_t at) {
  if (at < keyLetters || !text.substr(at).starts_with("==")) return {};
  if (!isSpeltWith(text.substr(at - keyLetters, keyLetters), "+/")) return {};
  // An escape such as \u0022 adds a few letters before a key. A still longer run is not a key.
  constexpr std::size_t longer = keyLetters + 6;
  if (at >= longer && isSpeltWith(text.substr(at - longer, longer), "+/")) return {};
  // Such an escape must stay whole.
  const bool splitsEscape = at > keyLetters && text[at - keyLetters - 1] == '\\';
  return {at - keyLetters - (splitsEscape ? 1 : 0), at + 2};
}

/// This runs on every byte of the log. So it searches only at a few rare characters, one of which
/// is in every secret or its label.
Stretch secretAround(std::string_view text, std::size_t at) {
  switch (text[at]) {
    case '=': {
      const Stretch key = keyEndingAt(text, at);
      return key.from != key.to ? key : labelledSecretAfter(text, at);
    }
    case '\'': return labelledSecretAfter(text, at);
    case '%': return at + 2 < text.size() ? labelledSecretAfter(text, at + 2) : Stretch{};
    case 'J': return at >= 2 ? tokenAt(text, at - 2) : Stretch{};
    default: return {};
  }
}

Stretch wordAround(std::string_view text, std::size_t at) {
  if (at >= text.size()) return {text.size(), text.size()};
  Stretch word{at, endOfRun(text.substr(0, at + longestCredential), at, secretPunctuation)};
  while (word.from > 0 && isSpeltWith(text.substr(word.from - 1, 1), secretPunctuation))
    --word.from;
  const bool isCut = word.from < at && at < word.to && word.to - word.from < longestCredential;
  return isCut ? word : Stretch{at, at};
}

/// Whether a variable of this name holds a secret, as `DB_PASSWORD` or `apiKey` would.
bool namesSecret(std::string_view name) {
  const std::string word = lower(name);
  return std::ranges::any_of(std::array{"password", "secret", "token", "key", "sas"},
                             [&](const char* end) { return word.ends_with(end); });
}

bool isSecretVariable(const nlohmann::json& json) {
  for (const auto& [key, name] : json.items()) {
    if (!equalNoCase(key, "name") || !name.is_string()) continue;
    if (namesSecret(name.get<std::string>())) return true;
  }
  return false;
}

/// Returns whether there was any.
bool hideSecrets(nlohmann::json& json) {
  if (auto* text = json.get_ptr<std::string*>()) {
    // Done on the parsed text, where JSON escapes cannot disguise a secret.
    const std::string before = std::exchange(*text, withoutCredentials(*text));
    return *text != before;
  }
  bool hidden = false;
  if (!json.is_structured()) return hidden;
  for (const auto& [name, member] : json.items()) {
    if (isSecretMember(name) || (equalNoCase(name, "value") && isSecretVariable(json))) {
      member = hiddenText;
      hidden = true;
    } else if (hideSecrets(member)) {
      hidden = true;
    }
  }
  return hidden;
}

bool holdsFreeText(std::string_view member) {
  constexpr auto names = std::to_array<std::string_view>(
      {"body", "cause", "commandLine", "detail", "error", "message", "stderr", "text", "value"});
  return std::ranges::find(names, member) != names.end();
}

void hideInFreeText(nlohmann::json& json, std::span<const std::string> secrets) {
  if (!json.is_structured()) return;
  for (const auto& [name, member] : json.items()) {
    hideInFreeText(member, secrets);
    auto* text = member.get_ptr<std::string*>();
    if (text == nullptr || !holdsFreeText(name)) continue;
    for (const std::string& secret : secrets) hideValue(*text, secret);
  }
}

/// Where the text before the first escape or zero byte ends, since those can disguise a secret.
std::size_t endOfPlainText(std::string_view body) {
  const std::size_t at = std::min({body.find("\\u"), body.find("\\/"), body.find('\0')});
  if (at == std::string_view::npos) return body.size();
  return body.find_last_of("\"' \n", at) + 1;
}

}  // namespace

std::string withoutSecrets(const std::string& body) {
  auto json =
      nlohmann::json::parse(isTooDeep(body) ? "" : body, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return "(not JSON)";
  // A client that encodes its body twice sends one string, with all the secrets in it.
  if (json.is_string()) return nlohmann::json(hiddenText).dump();
  const bool hidden = hideSecrets(json);
  const std::string shown = json.dump();
  // Of a member that is given twice, the parser drops the first copy, which was thus not searched.
  const bool lostMember = std::ranges::count(shown, ':') != std::ranges::count(body, ':');
  return hidden || lostMember ? shown : body;
}

std::size_t safeLengthOfMalformed(std::string_view body) {
  const std::size_t plain = endOfPlainText(body);
  // A variable's value may come before the name that marks it as a secret.
  std::size_t firstValue = body.size();
  for (std::size_t from = 0, to = 0; from < plain; from = to + 1) {
    to = endOfRun(body, from, "_");
    const std::string_view word = body.substr(from, to - from);
    if (isSecretMember(word) || namesSecret(word)) return std::min(firstValue, to);
    if (!equalNoCase(word, "value")) continue;
    const std::size_t next = body.find_first_not_of("\"': \t\r\n", to);
    const bool isList = next < body.size() && body[next] == '[';
    if (!isList) firstValue = std::min(firstValue, to);
  }
  return plain < body.size() ? std::min(firstValue, plain) : plain;
}

std::string withoutCredentials(std::string text) {
  std::string shown;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    Stretch secret = secretAround(text, at);
    if (secret.from == secret.to) continue;
    secret.from = std::max(secret.from, copied);
    shown.append(text, copied, secret.from - copied).append(hiddenText);
    copied = secret.to;
    at = copied - 1;
  }
  if (copied == 0) return text;
  return shown.append(text, copied);
}

std::size_t cutBeforeWord(std::string_view text, std::size_t at) {
  return wordAround(text, at).from;
}

std::size_t cutAfterWord(std::string_view text, std::size_t at) {
  return wordAround(text, at).to;
}

void hideValue(std::string& text, std::string_view secret) {
  if (secret.size() >= shortestSecret && text.find(secret) != std::string::npos) {
    boost::replace_all(text, secret, hiddenText);
  }
}

std::string withoutValues(std::string answer, std::span<const std::string_view> secrets) {
  // A request's body is JSON within the answer's JSON, so a secret may be escaped twice.
  const auto escaped = [](std::string_view text) {
    const std::string quoted = nlohmann::json(text).dump();
    return quoted.substr(1, quoted.size() - 2);
  };
  std::vector<std::string> present;
  for (const std::string_view secret : secrets) {
    if (secret.size() < shortestSecret) continue;
    for (std::string& form : std::array{std::string(secret), escaped(secret)}) {
      if (answer.find(escaped(form)) != std::string::npos) present.push_back(std::move(form));
    }
  }
  if (present.empty()) return answer;
  auto json = nlohmann::json::parse(answer, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return answer;
  hideInFreeText(json, present);
  return json.dump();
}

}  // namespace batchite::api
