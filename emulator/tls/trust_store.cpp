#include "emulator/tls/trust_store.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include <openssl/pkcs12.h>

#include "base/crypto.hpp"
#include "emulator/tls/openssl.hpp"
#include "emulator/tls/pem.hpp"

namespace batchite::emulator::tls {
namespace {

// JKS is a header, a count, entries and a checksum. An entry is a tag, an alias, a date and, for
// the tag below, a type and a certificate. Numbers are big-endian, and text follows its length.
constexpr std::string_view jksHeader("\xFE\xED\xFE\xED\0\0\0\2", 8);
constexpr std::uint64_t jksCertificateTag = 2;
constexpr std::uint64_t jksKeyTag = 1;

void appendNumber(std::string& bytes, std::uint64_t number, std::size_t width) {
  while (width-- > 0) bytes.push_back(static_cast<char>(number >> (8 * width)));
}

void appendSized(std::string& bytes, std::string_view text, std::size_t width) {
  appendNumber(bytes, text.size(), width);
  bytes += text;
}

std::string_view takeBytes(std::string_view& bytes, std::size_t count) {
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(taken.size());
  return taken;
}

std::uint64_t takeNumber(std::string_view& bytes, std::size_t width) {
  std::uint64_t number = 0;
  for (const char byte : takeBytes(bytes, width)) {
    number = (number << 8U) | static_cast<unsigned char>(byte);
  }
  return number;
}

std::string_view takeSized(std::string_view& bytes, std::size_t width) {
  return takeBytes(bytes, takeNumber(bytes, width));
}

}  // namespace

void TrustStore::addPem(std::string_view text) {
  for (std::string& der : decodePem(certificateLabel, text)) add(std::move(der));
}

void TrustStore::addJavaStore(std::string_view bytes, const std::string& password) {
  if (bytes.starts_with(jksHeader)) {
    addJks(bytes.substr(jksHeader.size()));
  } else if (!bytes.empty()) {
    addPkcs12(bytes, password);
  }
}

void TrustStore::addJks(std::string_view bytes) {
  for (auto entries = takeNumber(bytes, 4); entries > 0 && !bytes.empty(); --entries) {
    const bool isKey = takeNumber(bytes, 4) == jksKeyTag;
    takeSized(bytes, 2);  // The alias.
    takeBytes(bytes, 8);  // The date.
    if (isKey) takeSized(bytes, 4);
    for (auto chain = isKey ? takeNumber(bytes, 4) : 1; chain > 0 && !bytes.empty(); --chain) {
      takeSized(bytes, 2);  // The type.
      const std::string_view der = takeSized(bytes, 4);
      if (!isKey && !bytes.empty()) add(std::string(der));
    }
  }
}

void TrustStore::addPkcs12(std::string_view bytes, const std::string& password) {
  const Owned<PKCS12, PKCS12_free> store(d2i_PKCS12_bio(readerOf(bytes).get(), nullptr));
  STACK_OF(X509)* found = nullptr;
  if (store) PKCS12_parse(store.get(), password.c_str(), nullptr, nullptr, &found);
  while (const Certificate certificate{sk_X509_pop(found)}) {
    add(writtenBy([&](BIO* bio) { i2d_X509_bio(bio, certificate.get()); }));
  }
  sk_X509_free(found);
  ERR_clear_error();
}

void TrustStore::add(std::string der) {
  if (!der.empty()) certificates_.insert(std::move(der));
}

std::string TrustStore::pem(std::string room) const {
  std::string all = std::move(room);
  all.clear();
  for (const std::string& der : certificates_) appendPem(all, certificateLabel, der);
  return all;
}

std::string TrustStore::javaStore(const TrustStore& more, std::string room) const {
  std::vector<std::string_view> all;
  std::ranges::set_union(certificates_, more.certificates_, std::back_inserter(all));

  // The checksum also covers Java's usual password, in UTF-16, and a phrase that the format fixes.
  std::string bytes = std::move(room);
  bytes.clear();
  for (const char letter : std::string_view("changeit")) bytes += {'\0', letter};
  const std::size_t start = bytes.append("Mighty Aphrodite").size();

  bytes += jksHeader;
  appendNumber(bytes, all.size(), 4);
  int alias = 0;
  for (const std::string_view der : all) {
    appendNumber(bytes, jksCertificateTag, 4);
    appendSized(bytes, std::to_string(++alias), 2);
    appendNumber(bytes, 0, 8);
    appendSized(bytes, "X.509", 2);
    appendSized(bytes, der, 4);
  }
  bytes += sha1(bytes);
  bytes.erase(0, start);
  return bytes;
}

}  // namespace batchite::emulator::tls
