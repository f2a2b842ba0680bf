#pragma once

#include <string>
#include <string_view>
#include <vector>

// PEM, the text form of certificates and keys. OpenSSL takes five times as long for a bundle.

namespace batchite::emulator::tls {

inline constexpr std::string_view certificateLabel = "CERTIFICATE";
inline constexpr std::string_view privateKeyLabel = "PRIVATE KEY";

void appendPem(std::string& text, std::string_view label, std::string_view der);
std::string encodePem(std::string_view label, std::string_view der);
/// The content of each block with that label. All else, damaged blocks included, is passed over.
std::vector<std::string> decodePem(std::string_view label, std::string_view text);

}  // namespace batchite::emulator::tls
