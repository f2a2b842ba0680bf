#include "emulator/tls/authority.hpp"

#include <cstddef>
#include <stdexcept>
#include <vector>

#include "emulator/tls/pem.hpp"

namespace batchite::emulator::tls {
namespace {

/// For clients whose clocks are behind.
constexpr std::chrono::days earlyStart{1};

std::string signWith(const Key& key, std::string_view message) {
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> context(checked(EVP_MD_CTX_new()));
  checked(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key.get()) == 1);
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key.get()));
  std::string signature(size, '\0');
  checked(EVP_DigestSign(context.get(), roomOf(signature), &size, bytesOf(message),
                         message.size()) == 1);
  signature.resize(size);
  return signature;
}

/// Whether the root signed both certificates, and the key is the issuer's.
bool belongTogether(const CertificateParts& root, const CertificateParts& issuer,
                    std::string_view key) try {
  P256 curve;
  const KeyPair keys = curve.keysOf(secretIn(key));
  return encodePrivateKey(keys) == key && keys.point == issuer.point &&
         curve.verifies(root.point, root.signedBytes, root.signature) &&
         curve.verifies(root.point, issuer.signedBytes, issuer.signature);
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

Authority Authority::create(const Names& names, Time now) {
  P256 curve;
  const KeyPair rootKeys = curve.newKeys();
  const KeyPair issuerKeys = curve.newKeys();
  const auto certify = [&](Role role, const KeyPair& keys, std::optional<CertificateParts> signer) {
    return makeCertificate({role, names, keys.point, now - earlyStart, now + lifetime, signer,
                            [&](std::string_view bytes) { return curve.sign(rootKeys, bytes); }});
  };
  std::string root = certify(Role::root, rootKeys, std::nullopt);
  std::string issuer = certify(Role::issuer, issuerKeys, CertificateParts::of(root));
  return {encodePrivateKey(issuerKeys), std::move(issuer), std::move(root)};
}

std::optional<Authority> Authority::restore(std::string_view saved, const Names& names, Time now) {
  const std::vector<std::string> keys = decodePem(privateKeyLabel, saved);
  const std::vector<std::string> chain = decodePem(certificateLabel, saved);
  if (keys.size() != 1 || chain.size() != 2) return std::nullopt;
  const auto issuer = CertificateParts::of(chain.front());
  const auto root = CertificateParts::of(chain.back());
  const bool usable = issuer && root && issuer->isValidAt(now) &&
                      issuer->isValidAt(now + reserve) && issuer->isLimitedTo(names) &&
                      belongTogether(*root, *issuer, keys.front());
  if (!usable) return std::nullopt;
  return Authority(keys.front(), chain.front(), chain.back());
}

std::string Authority::save() const {
  return encodePem(privateKeyLabel, key_) + encodePem(certificateLabel, issuer_) + rootPem();
}

std::string Authority::rootPem() const {
  return encodePem(certificateLabel, root_);
}

Credential Authority::issue(const Names& names, Time now) const {
  if (!loaded_) loaded_ = Credential::read(save(), save());
  const KeyPair keys = P256().newKeys();
  const std::string certificate =
      makeCertificate({Role::server, names, keys.point, now - earlyStart, now + certificateLifetime,
                       CertificateParts::of(issuer_),
                       [&](std::string_view bytes) { return signWith(loaded_->key, bytes); }});
  Credential made = Credential::read(encodePem(certificateLabel, certificate),
                                     encodePem(privateKeyLabel, encodePrivateKey(keys)));
  for (const Certificate& link : loaded_->chain) {
    checked(X509_up_ref(link.get()));
    made.chain.emplace_back(link.get());
  }
  return made;
}

}  // namespace batchite::emulator::tls
