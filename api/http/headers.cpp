#include "api/http/headers.hpp"

#include <algorithm>
#include <string>

#include "base/quick_text.hpp"

namespace batchite::api {
namespace {

Header takeHeaderLine(std::string_view& lines) {
  std::string_view line = takePart(lines, "\n");
  const std::string_view name = takePart(line, ":");
  return {name, line.substr(1, line.size() - 2)};
}

}  // namespace

char* putOnOneLine(char* at, std::string_view text) {
  const auto isControl = [](unsigned char byte) { return byte < ' ' || byte == '\x7F'; };
  char* end = putText(at, text);
  if (anyByte(text, isControl)) std::replace_if(at, end, isControl, ' ');
  return end;
}

void Headers::add(const Header& header) {
  char* at = lines_.room(header.name.size() + header.value.size() + 4);
  at = putText(putText(at, header.name), ": ");
  lines_.endAt(putText(putOnOneLine(at, header.value), "\r\n"));
}

void Headers::addDate(std::string_view name, Time time) {
  char* at = putText(putText(lines_.room(name.size() + maxTimeBytes + 4), name), ": ");
  lines_.endAt(putText(putHttpDate(at, time), "\r\n"));
}

void Headers::append(std::initializer_list<Header> headers) {
  for (const Header& header : headers) add(header);
}

std::optional<std::string_view> Headers::find(std::string_view name) const {
  for (std::string_view rest = lines(); !rest.empty();) {
    const Header header = takeHeaderLine(rest);
    if (equalNoCase(header.name, name)) return header.value;
  }
  return std::nullopt;
}

NameValues Headers::list() const {
  NameValues all;
  for (std::string_view rest = lines(); !rest.empty();) {
    const Header header = takeHeaderLine(rest);
    all.push_back({std::string(header.name), std::string(header.value)});
  }
  return all;
}

}  // namespace batchite::api
