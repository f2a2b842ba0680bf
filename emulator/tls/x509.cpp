#include "emulator/tls/x509.hpp"

#include <array>
#include <chrono>
#include <cstddef>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/crypto.hpp"
#include "emulator/tls/der.hpp"

namespace batchite::emulator::tls {
namespace {

using der::Tag;
using namespace std::string_view_literals;

namespace oid {
// Each as a whole element.
constexpr auto commonName = "\x06\x03\x55\x04\x03"sv;                           // 2.5.4.3
constexpr auto subjectKeyId = "\x06\x03\x55\x1d\x0e"sv;                         // 2.5.29.14
constexpr auto keyUsage = "\x06\x03\x55\x1d\x0f"sv;                             // 2.5.29.15
constexpr auto subjectAltName = "\x06\x03\x55\x1d\x11"sv;                       // 2.5.29.17
constexpr auto basicConstraints = "\x06\x03\x55\x1d\x13"sv;                     // 2.5.29.19
constexpr auto nameConstraints = "\x06\x03\x55\x1d\x1e"sv;                      // 2.5.29.30
constexpr auto authorityKeyId = "\x06\x03\x55\x1d\x23"sv;                       // 2.5.29.35
constexpr auto extendedKeyUsage = "\x06\x03\x55\x1d\x25"sv;                     // 2.5.29.37
constexpr auto serverAuth = "\x06\x08\x2b\x06\x01\x05\x05\x07\x03\x01"sv;       // 1.3.6.1.5.5.7.3.1
constexpr auto ecPublicKey = "\x06\x07\x2a\x86\x48\xce\x3d\x02\x01"sv;          // 1.2.840.10045.2.1
constexpr auto p256 = "\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07"sv;             // ...10045.3.1.7
constexpr auto ecdsaWithSha256 = "\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"sv;  // ...10045.4.3.2
}  // namespace oid

constexpr auto derTrue = "\x01\x01\xff"sv;

std::string smallInteger(char number) {
  return der::element(Tag::integer, {&number, 1});
}

/// As `yyyymmddhhmmssZ`, which sorts as the times do.
std::string digitsOf(Time time) {
  std::string text = formatTime(std::chrono::floor<std::chrono::seconds>(time));
  std::erase_if(text, [](char sign) { return sign == '-' || sign == ':' || sign == 'T'; });
  return text;
}

/// RFC 5280 requires a two-digit year up to 2049, and a four-digit year from 2050.
std::string encodeTime(Time time) {
  const std::string digits = digitsOf(time);
  return digits < "2050" ? der::element(Tag::utcTime, digits.substr(2))
                         : der::element(Tag::generalizedTime, digits);
}

std::string takeTimeDigits(std::string_view& bytes) {
  const bool isShort = bytes.starts_with(static_cast<char>(Tag::utcTime));
  return concatenate({isShort ? "20" : "", der::take(bytes).content});
}

/// In a name constraint, an IP address is followed by a mask. All ones permits only that address.
std::string generalName(const std::string& name, bool isConstraint) {
  constexpr Tag dnsName = der::plainField(2);
  constexpr Tag ipAddress = der::plainField(7);
  const bool isVersion6 = name.find(':') != std::string::npos;
  std::string address(isVersion6 ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  if (inet_pton(isVersion6 ? AF_INET6 : AF_INET, name.c_str(), address.data()) != 1) {
    return der::element(dnsName, name);
  }
  if (isConstraint) address.append(address.size(), '\xff');
  return der::element(ipAddress, address);
}

std::string extension(std::string_view id, std::string_view value) {
  return der::sequence({id, der::element(Tag::octetString, value)});
}

std::string criticalExtension(std::string_view id, std::string_view value) {
  return der::sequence({id, derTrue, der::element(Tag::octetString, value)});
}

std::string constraintsFor(const Names& names) {
  constexpr Tag permitted = der::nestedField(0);
  std::string subtrees;
  for (const std::string& name : names) subtrees += der::sequence({generalName(name, true)});
  return criticalExtension(oid::nameConstraints,
                           der::sequence({der::element(permitted, subtrees)}));
}

std::string authorityExtensions(const Names& names, char authoritiesBelow) {
  const std::string signsCertificatesAndLists = der::bitString("\x06", 1);
  return criticalExtension(oid::basicConstraints,
                           der::sequence({derTrue, smallInteger(authoritiesBelow)})) +
         criticalExtension(oid::keyUsage, signsCertificatesAndLists) + constraintsFor(names);
}

std::string serverExtensions(const Names& names) {
  const std::string makesSignatures = der::bitString("\x80", 7);
  std::string list;
  for (const std::string& name : names) list += generalName(name, false);
  return criticalExtension(oid::basicConstraints, der::sequence({})) +
         criticalExtension(oid::keyUsage, makesSignatures) +
         extension(oid::subjectAltName, der::sequence({list}));
}

std::string extensionsFor(const CertificateOrder& order) {
  std::string list = order.role == Role::server
                         ? serverExtensions(order.names)
                         : authorityExtensions(order.names, order.role == Role::root ? 1 : 0);
  if (order.role != Role::root) {
    list += extension(oid::extendedKeyUsage, der::sequence({oid::serverAuth}));
  }
  // Strict verifiers, such as Python's from 3.13, insist on these.
  const std::string signerId = sha1(order.signer ? order.signer->point : order.point);
  list += extension(oid::subjectKeyId, der::element(Tag::octetString, sha1(order.point)));
  list +=
      extension(oid::authorityKeyId, der::sequence({der::element(der::plainField(0), signerId)}));
  return der::element(der::nestedField(3), der::sequence({list}));
}

/// 64 random bits. The fixed first byte keeps it positive and without a leading zero, as DER needs.
std::string newSerial() {
  std::string serial = randomBytes(9);
  serial.front() = '\x01';
  return serial;
}

/// The serial number is in the name too, so that the roots of two emulators are never confused.
std::string subjectFor(Role role, std::string_view serial) {
  constexpr std::array roleNames{"root", "issuer", "server"};
  const std::string name = fmt::format(
      "batchite {} {}", roleNames.at(static_cast<std::size_t>(role)), encodeHex(serial.substr(1)));
  return der::sequence({der::element(
      Tag::set, der::sequence({oid::commonName, der::element(Tag::utf8String, name)}))});
}

std::string keyAlgorithm() {
  return der::sequence({oid::ecPublicKey, oid::p256});
}

std::string signatureAlgorithm() {
  return der::sequence({oid::ecdsaWithSha256});
}

std::string withSignature(std::string_view signedBytes, std::string_view signature) {
  return der::sequence({signedBytes, signatureAlgorithm(), der::bitString(signature)});
}

std::string_view takeBits(std::string_view& bytes) {
  const std::string_view content = der::take(bytes).content;
  return content.substr(content.empty() ? 0 : 1);
}

void skipElements(std::string_view& bytes, int count) {
  while (count-- > 0) der::take(bytes);
}

}  // namespace

std::string makeCertificate(const CertificateOrder& order) {
  constexpr char version3 = 2;
  const std::string serial = newSerial();
  const std::string subject = subjectFor(order.role, serial);
  const std::string signedBytes = der::sequence({
      der::element(der::nestedField(0), smallInteger(version3)),
      der::element(Tag::integer, serial),
      signatureAlgorithm(),
      order.signer ? order.signer->subject : subject,
      der::sequence({encodeTime(order.start), encodeTime(order.end)}),
      subject,
      der::sequence({keyAlgorithm(), der::bitString(order.point)}),
      extensionsFor(order),
  });
  return withSignature(signedBytes, order.sign(signedBytes));
}

std::optional<CertificateParts> CertificateParts::of(std::string_view certificate) {
  std::string_view rest = certificate;
  rest = der::take(rest).content;
  auto [signedBytes, fields] = der::take(rest);
  skipElements(rest, 1);  // The algorithm.
  CertificateParts parts{.signedBytes = signedBytes, .signature = takeBits(rest)};
  if (withSignature(parts.signedBytes, parts.signature) != certificate) return std::nullopt;

  skipElements(fields, 4);  // The version, the serial number, the algorithm and the issuer.
  parts.validity = der::take(fields).content;
  parts.subject = der::take(fields).whole;
  std::string_view key = der::take(fields).content;
  skipElements(key, 1);  // The algorithm.
  parts.point = takeBits(key);
  parts.extensions = fields;
  return parts;
}

bool CertificateParts::isValidAt(Time time) const {
  std::string_view times = validity;
  const std::string start = takeTimeDigits(times);
  return start <= digitsOf(time) && digitsOf(time) < takeTimeDigits(times);
}

bool CertificateParts::isLimitedTo(const Names& names) const {
  return extensions.find(constraintsFor(names)) != std::string_view::npos;
}

std::string encodePrivateKey(const KeyPair& keys) {
  const std::string key =
      der::sequence({smallInteger(1), der::element(Tag::octetString, keys.secret),
                     der::element(der::nestedField(1), der::bitString(keys.point))});
  return der::sequence({smallInteger(0), keyAlgorithm(), der::element(Tag::octetString, key)});
}

std::string_view secretIn(std::string_view privateKey) {
  std::string_view fields = der::take(privateKey).content;
  skipElements(fields, 2);  // The version and the algorithm.
  std::string_view key = der::take(fields).content;
  fields = der::take(key).content;
  skipElements(fields, 1);  // The version.
  return der::take(fields).content;
}

}  // namespace batchite::emulator::tls
