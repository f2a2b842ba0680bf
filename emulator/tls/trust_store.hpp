#pragma once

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

  // The result of each takes over the memory of `room`.
  [[nodiscard]] std::string pem(std::string room = {}) const;
  /// These and `more` as JKS, which every Java reads without being told a password.
  [[nodiscard]] std::string javaStore(const TrustStore& more, std::string room = {}) const;

 private:
  void add(std::string der);
  void addJks(std::string_view bytes);
  void addPkcs12(std::string_view bytes, const std::string& password);

  /// In DER. Parsing them all would take 50 ms.
  std::set<std::string> certificates_;
};

}  // namespace batchite::emulator::tls
