#include "emulator/blobs/signatures.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>

#include <fmt/format.h>

#include "api/http/message.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"

namespace batchite::emulator {
namespace {

std::string signWithStorageKey(const std::string& key, std::string_view text) {
  return encodeBase64(hmacSha256(decodeBase64(key).value(), text));
}

std::string linesOfValues(const NameValues& pairs, std::initializer_list<const char*> names) {
  std::string lines;
  for (const char* name : names) lines.append(api::findNoCase(pairs, name).value_or("")) += '\n';
  return lines;
}

std::string canonicalStorageHeaders(const NameValues& headers) {
  std::map<std::string, std::string> lines;
  for (const auto& [name, value] : headers) {
    if (!startsWithNoCase(name, "x-ms-")) continue;
    // Storage sorts an underscore before the digits.
    std::string rank = lower(name);
    std::ranges::replace(rank, '_', ' ');
    lines[rank] = fmt::format("{}:{}\n", lower(name), value);
  }
  std::string text;
  for (const auto& [rank, line] : lines) text += line;
  return text;
}

/// The container's name, followed by the blob's if there is one. Every slash in a blob's name is
/// kept.
std::string signedPath(const Target& resource) {
  if (resource.segments.empty()) return "";
  if (api::findNoCase(resource.query, "sr") == "c") return resource.segments.front();
  std::string oneSegment = "/";
  for (const char letter : std::string_view(resource.encodedPath).substr(1))
    oneSegment += letter == '/' ? "%2F" : std::string(1, letter);
  return parseTarget(oneSegment).value().segments.front();
}

/// The parameter that names the snapshot or version which a SAS is for; empty for none.
const char* signedSnapshot(const NameValues& query) {
  const auto kind = api::findNoCase(query, "sr");
  return kind == "bs" ? "snapshot" : kind == "bv" ? "versionid" : "";
}

std::string delegationLines(const NameValues& query, std::string_view version) {
  std::string lines;
  for (const char* name : delegationParameters) lines += linesOfValues(query, {name});
  if (version >= "2020-02-10") lines += linesOfValues(query, {"saoid", "suoid", "scid"});
  if (version >= "2025-07-05") lines += linesOfValues(query, {"skdutid", "sduoid"});
  return lines;
}

}  // namespace

std::string delegationKey(std::string_view account, const std::string& accountKey,
                          const NameValues& query) {
  std::string text = fmt::format("delegation\n{}\n", account);
  for (const char* name : delegationParameters) text += linesOfValues(query, {name});
  return signWithStorageKey(accountKey, text);
}

std::string sasSignature(std::string_view account, const std::string& key, const Target& resource) {
  const NameValues& query = resource.query;
  const std::string_view version = api::findNoCase(query, "sv").value_or("");
  const std::string scope = version >= "2020-12-06" ? linesOfValues(query, {"ses"}) : "";
  if (api::findNoCase(query, "srt")) {
    return signWithStorageKey(
        key, fmt::format("{}\n{}{}", account,
                         linesOfValues(query, {"sp", "ss", "srt", "st", "se", "sip", "spr", "sv"}),
                         scope));
  }
  const bool delegated = api::findNoCase(query, "skoid").has_value();
  std::string text = fmt::format("{}/blob/{}/{}\n", linesOfValues(query, {"sp", "st", "se"}),
                                 account, signedPath(resource));
  text += delegated ? delegationLines(query, version) : linesOfValues(query, {"si"});
  text += linesOfValues(query, {"sip", "spr", "sv"});
  if (version >= "2018-11-09") text += linesOfValues(query, {"sr", signedSnapshot(query)});
  text += scope;
  if (delegated && version >= "2026-04-06") text += linesOfValues(query, {"srh", "srq"});
  text += linesOfValues(query, {"rscc", "rscd", "rsce", "rscl", "rsct"});
  text.pop_back();
  return signWithStorageKey(key, text);
}

std::string sharedKeySignature(std::string_view account, const std::string& key,
                               std::string_view method, const Target& target,
                               const NameValues& headers) {
  const std::string_view length = api::findNoCase(headers, "Content-Length").value_or("0");
  std::string text = fmt::format(
      "{}\n{}{}\n{}{}/{}{}", method,
      linesOfValues(headers, {"Content-Encoding", "Content-Language"}), length == "0" ? "" : length,
      linesOfValues(headers, {"Content-MD5", "Content-Type", "Date", "If-Modified-Since",
                              "If-Match", "If-None-Match", "If-Unmodified-Since", "Range"}),
      canonicalStorageHeaders(headers), account, target.encodedPath);
  std::map<std::string, std::string> query;
  for (const auto& [name, value] : target.query) query[lower(name)] = value;
  for (const auto& [name, value] : query) text += fmt::format("\n{}:{}", name, value);
  return signWithStorageKey(key, text);
}

}  // namespace batchite::emulator
