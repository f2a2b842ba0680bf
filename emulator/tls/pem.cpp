#include "emulator/tls/pem.hpp"

#include <cstddef>
#include <optional>
#include <utility>

#include "base/base64.hpp"
#include "base/quick_text.hpp"
#include "base/text.hpp"
#include "base/text_buffer.hpp"

namespace batchite::emulator::tls {
namespace {

std::optional<std::string> decodePemDigits(std::string_view digits) {
  if (auto der = decodeBase64(digits)) return der;
  std::string withoutBlanks(digits);
  std::erase_if(withoutBlanks, [](unsigned char byte) { return byte <= ' '; });
  return decodeBase64(withoutBlanks);
}

}  // namespace

void appendPem(std::string& text, std::string_view label, std::string_view der) {
  constexpr std::size_t lineLength = 64;
  const std::string digits = encodeBase64(der);
  text.append("-----BEGIN ").append(label).append("-----\n");
  for (std::size_t at = 0; at < digits.size(); at += lineLength) {
    text.append(digits, at, lineLength).push_back('\n');
  }
  text.append("-----END ").append(label).append("-----\n");
}

std::string encodePem(std::string_view label, std::string_view der) {
  std::string text;
  appendPem(text, label, der);
  return text;
}

std::vector<std::string> decodePem(std::string_view label, std::string_view text) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  const std::string begin = concatenate({"-----BEGIN ", label, "-----"});
  const std::string end = concatenate({"-----END ", label, "-----"});
  std::vector<std::string> blocks;
  TextBuffer<4096> digits;
  for (bool isInBlock = false; !text.empty();) {
    std::string_view line = takePart(text, "\n");
    if (line.starts_with(byteOrderMark)) line.remove_prefix(byteOrderMark.size());
    if (!line.starts_with('-')) {
      if (isInBlock) digits.append(line);
      continue;
    }
    if (isInBlock && trimmed(line) == end) {
      if (auto der = decodePemDigits(digits.text())) blocks.push_back(std::move(*der));
    }
    isInBlock = trimmed(line) == begin;
    digits.cutTo(0);
  }
  return blocks;
}

}  // namespace batchite::emulator::tls
