#include "emulator/tls/authority.hpp"

#include <cstdint>
#include <ctime>
#include <stdexcept>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

namespace batchite::emulator::tls {
namespace {

using Extension = Owned<X509_EXTENSION, X509_EXTENSION_free>;

/// An extension, in the notation of OpenSSL's x509v3_config.
struct ExtensionText {
  int id;
  std::string value;
};

/// The mask that leaves one address of `name`'s family. Empty if it is a host name.
std::string_view addressMaskOf(const std::string& name) {
  if (name.find(':') != std::string::npos) return "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
  in_addr address{};
  return inet_pton(AF_INET, name.c_str(), &address) == 1 ? "255.255.255.255" : "";
}

ExtensionText constraintsFor(const Names& names) {
  std::string text = "critical";
  for (const std::string& name : names) {
    const std::string_view mask = addressMaskOf(name);
    text +=
        mask.empty() ? ",permitted;DNS:" + name : fmt::format(",permitted;IP:{}/{}", name, mask);
  }
  return {NID_name_constraints, text};
}

ExtensionText alternativeNamesFor(const Names& names) {
  std::string text;
  for (const std::string& name : names) {
    text += (addressMaskOf(name).empty() ? ",DNS:" : ",IP:") + name;
  }
  return {NID_subject_alt_name, text.substr(1)};
}

Extension encodeExtension(const ExtensionText& text, X509* issuer, X509* subject) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, subject, nullptr, nullptr, 0);
  return Extension(checked(X509V3_EXT_nconf_nid(nullptr, &context, text.id, text.value.c_str())));
}

/// The serial number is in the name too, so that the roots of two emulators are never confused.
void setSerialAndSubject(X509* certificate, std::string_view role) {
  std::uint64_t serial = 0;
  checked(RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1);
  checked(ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial));
  const std::string name = fmt::format("batchite {} {:016x}", role, serial);
  checked(
      X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0));
}

/// A new key with its certificate, which `issuer` signs; or it signs itself, if that is null.
Credential certify(const Credential* issuer, std::string_view role, Time now,
                   std::chrono::days lifetime, std::vector<ExtensionText> extensions) {
  Credential made{.key = Key(checked(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")))};
  X509* certificate = made.chain.emplace_back(checked(X509_new())).get();
  const Credential& signer = issuer != nullptr ? *issuer : made;

  checked(X509_set_version(certificate, X509_VERSION_3));
  checked(X509_set_pubkey(certificate, made.key.get()));
  setSerialAndSubject(certificate, role);
  checked(X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate())));
  // It starts a day early, for clients whose clocks are behind.
  const std::time_t seconds = now.time_since_epoch() / std::chrono::seconds(1);
  checked(ASN1_TIME_adj(X509_getm_notBefore(certificate), seconds, -1, 0));
  checked(ASN1_TIME_adj(X509_getm_notAfter(certificate), seconds,
                        static_cast<int>(lifetime.count()), 0));

  // Strict verifiers, such as Python's from 3.13, insist on these.
  extensions.push_back({NID_subject_key_identifier, "hash"});
  extensions.push_back({NID_authority_key_identifier, "keyid:always"});
  for (const ExtensionText& text : extensions) {
    const Extension extension = encodeExtension(text, signer.certificate(), certificate);
    checked(X509_add_ext(certificate, extension.get(), -1));
  }
  checked(X509_sign(certificate, signer.key.get(), EVP_sha256()));
  if (issuer != nullptr) {
    checked(X509_up_ref(issuer->certificate()));
    made.chain.emplace_back(issuer->certificate());
  }
  return made;
}

bool hasExtension(X509* certificate, const ExtensionText& text) {
  X509_EXTENSION* found = X509_get_ext(certificate, X509_get_ext_by_NID(certificate, text.id, -1));
  const Extension wanted = encodeExtension(text, nullptr, nullptr);
  return found != nullptr && ASN1_OCTET_STRING_cmp(X509_EXTENSION_get_data(found),
                                                   X509_EXTENSION_get_data(wanted.get())) == 0;
}

}  // namespace

Authority Authority::create(const Names& names, Time now) {
  const ExtensionText usage{NID_key_usage, "critical,keyCertSign,cRLSign"};
  const ExtensionText constraints = constraintsFor(names);
  const Credential root =
      certify(nullptr, "root", now, lifetime,
              {{NID_basic_constraints, "critical,CA:TRUE,pathlen:1"}, usage, constraints});
  return Authority(certify(&root, "issuer", now, lifetime,
                           {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                            {NID_ext_key_usage, "serverAuth"},
                            usage,
                            constraints}));
}

std::optional<Authority> Authority::restore(std::string_view saved, const Names& names, Time now) {
  if (saved.empty()) return std::nullopt;  // OpenSSL would try every decoder on it.
  try {
    Credential issuer = Credential::read(saved, saved);
    const bool usable = issuer.chain.size() == 2 && issuer.isValidAt(now) &&
                        issuer.isValidAt(now + reserve) &&
                        hasExtension(issuer.certificate(), constraintsFor(names));
    return usable ? std::optional(Authority(std::move(issuer))) : std::nullopt;
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

Credential Authority::issue(const Names& names, Time now) const {
  return certify(&issuer_, "server", now, certificateLifetime,
                 {{NID_basic_constraints, "critical,CA:FALSE"},
                  {NID_key_usage, "critical,digitalSignature"},
                  {NID_ext_key_usage, "serverAuth"},
                  alternativeNamesFor(names)});
}

}  // namespace batchite::emulator::tls
