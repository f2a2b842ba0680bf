// The user's Java trust store and PEM bundles: what is taken from one survives being written.

#include "emulator/tls/trust_store.hpp"

#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  using emulator::tls::TrustStore;
  TrustStore read;
  if (input.starts_with('-')) {
    read.addPem(input);
  } else {
    // Behind the header of JKS. OpenSSL reads the other format.
    read.addJavaStore(TrustStore().javaStore({}).substr(0, 8).append(input), "");
  }
  TrustStore asJava;
  asJava.addJavaStore(read.javaStore({}), "");
  TrustStore asPem;
  asPem.addPem(read.pem());
  require(asJava.pem() == read.pem() && asPem.pem() == read.pem(), "both forms hold the same");
}

}  // namespace batchite::fuzz
