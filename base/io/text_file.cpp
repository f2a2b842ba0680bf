#include "base/io/text_file.hpp"

#include <cerrno>
#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

#include <iconv.h>
#include <nlohmann/json.hpp>

#include "base/io/whole_file.hpp"
#include "base/json/strict.hpp"

namespace batchite {
namespace {

std::string_view withoutByteOrderMark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace

std::string readTextFile(const std::filesystem::path& path) {
  if (auto text = decodeText(readSmallFile(path))) return std::move(*text);
  throw std::invalid_argument(
      "it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8");
}

nlohmann::json readJsonFile(const std::filesystem::path& path) {
  return parseStrictJson(readTextFile(path));
}

std::optional<std::string> decodeText(std::string bytes) {
  const bool utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", utf16 ? "UTF-16" : "UTF-8");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw std::system_error(errno, std::generic_category(), "cannot convert text to UTF-8");
  }
  iconv(converter, &input, &unread, &output, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread != 0 || text.find('\0') != std::string::npos) return std::nullopt;
  return std::string(withoutByteOrderMark(text));
}

std::string withPlainLines(std::string_view saved) {
  const bool onlyReturns = saved.find('\n') == std::string_view::npos;
  std::string text;
  for (const char letter : withoutByteOrderMark(saved)) {
    while (letter == '\n' && text.ends_with('\r')) text.pop_back();
    text += letter == '\r' && onlyReturns ? '\n' : letter;
  }
  return text;
}

}  // namespace batchite
