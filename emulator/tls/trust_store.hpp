#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

namespace batchite::emulator::tls {

/// A set of trusted certificates, and the forms in which clients read one. The same set always
/// gives the same bytes.
class TrustStore {
 public:
  // Each takes the certificates that it can read, and passes over all else.
  void addPem(std::string_view text);
  /// JKS or PKCS #12.
  void addJavaStore(std::string_view bytes, const std::string& password);

  [[nodiscard]] std::string pem() const;
  /// These and `more` as JKS, which every Java reads without being told a password.
  [[nodiscard]] std::string javaStore(const TrustStore& more) const;

 private:
  void add(std::string der);
  void addJks(std::string_view bytes);
  void addPkcs12(std::string_view bytes, const std::string& password);

  /// In DER. Parsing them all would take 50 ms.
  std::set<std::string> certificates_;
  std::size_t bytes_ = 0;
};

}  // namespace batchite::emulator::tls
