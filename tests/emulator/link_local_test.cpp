#include <netdb.h>

#include "base/io/http_client.hpp"
#include "fixtures/catch2.hpp"

namespace {

/// Only parses the address: nothing is looked up or connected to.
bool countsAsLinkLocal(const char* text) {
  const addrinfo numeric{.ai_flags = AI_NUMERICHOST};
  addrinfo* parsed = nullptr;
  REQUIRE(::getaddrinfo(text, nullptr, &numeric, &parsed) == 0);
  const bool result = batchite::isLinkLocal(*parsed->ai_addr);
  ::freeaddrinfo(parsed);
  return result;
}

}  // namespace

TEST_CASE("Transfers know a link-local address in each of its forms") {
  for (const char* address : {"169.254.0.0", "169.254.255.255", "0xa9fe0102", "fe80::1", "febf::1",
                              "::ffff:169.254.1.2", "::169.254.1.2"}) {
    INFO(address);
    CHECK(countsAsLinkLocal(address));
  }
  for (const char* address : {"169.253.255.255", "169.255.0.0", "127.0.0.1", "10.169.254.1", "::1",
                              "fec0::1", "::ffff:127.0.0.1", "2001:db8::a9fe:102"}) {
    INFO(address);
    CHECK_FALSE(countsAsLinkLocal(address));
  }
}
