#include "emulator/tls/pem.hpp"

#include <cstddef>
#include <utility>

#include "base/base64.hpp"
#include "base/quick_text.hpp"
#include "base/text.hpp"
#include "base/text_buffer.hpp"

namespace batchite::emulator::tls {
namespace {

using PemText = TextBuffer<4096>;

std::string pemBoundary(std::string_view side, std::string_view label) {
  return concatenate({"-----", side, " ", label, "-----"});
}

std::string withoutBlanks(std::string text) {
  const auto isBlank = [](unsigned char byte) { return byte <= ' '; };
  if (anyByte(text, isBlank)) std::erase_if(text, isBlank);
  return text;
}

}  // namespace

std::string encodePem(std::string_view label, std::string_view der) {
  constexpr std::size_t lineLength = 64;
  const std::string digits = encodeBase64(der);
  PemText text;
  text.append(pemBoundary("BEGIN", label), '\n');
  for (std::size_t at = 0; at < digits.size(); at += lineLength) {
    text.append(std::string_view(digits).substr(at, lineLength), '\n');
  }
  text.append(pemBoundary("END", label), '\n');
  return text.take();
}

std::vector<std::string> decodePem(std::string_view label, std::string_view text) {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  const std::string begin = pemBoundary("BEGIN", label);
  const std::string end = pemBoundary("END", label);
  std::vector<std::string> blocks;
  PemText digits;
  for (bool isInBlock = false; !text.empty();) {
    std::string_view line = takePart(text, "\n");
    if (line.starts_with(byteOrderMark)) line.remove_prefix(byteOrderMark.size());
    if (!line.starts_with('-')) {
      if (isInBlock) digits.append(line);
      continue;
    }
    if (isInBlock && trimmed(line) == end) {
      auto der = decodeBase64(withoutBlanks(std::string(digits.text())));
      if (der) blocks.push_back(std::move(*der));
    }
    isInBlock = trimmed(line) == begin;
    digits.cutTo(0);
  }
  return blocks;
}

}  // namespace batchite::emulator::tls
