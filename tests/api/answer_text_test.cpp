#include <cstdint>
#include <limits>
#include <string>

#include "api/http/headers.hpp"
#include "api/http/secrets.hpp"
#include "base/crypto.hpp"
#include "base/json/writer.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::api {
namespace {

TEST_CASE("A header's value cannot start another line") {
  const Headers headers{{"Location", "a\r\nSet-Cookie: b"}, {"Empty", ""}};
  CHECK(headers.lines() == "Location: a  Set-Cookie: b\r\nEmpty: \r\n");
  CHECK(headers.find("LOCATION") == "a  Set-Cookie: b");
  CHECK(headers.find("Empty") == "");
  CHECK_FALSE(headers.find("Set-Cookie"));
}

TEST_CASE("Text that is joined from parts is escaped as a whole") {
  JsonWriter json;
  json.beginObject().joined("plain", {"a", "", "b"}).joined("split", {"\"\xc3", "\xa9"});
  json.member("least", std::numeric_limits<std::int64_t>::min());
  json.member("most", std::numeric_limits<std::uint64_t>::max());
  CHECK(json.endObject().take() == R"({"plain":"ab","split":"\"é","least":-9223372036854775808,)"
                                   R"("most":18446744073709551615})");
}

TEST_CASE("Each label hides what follows it, in any case") {
  CHECK(withoutCredentials("a?SIG=x%2By&b=SIG%3dzz password=p!w; eyJa.eyJb.c %3") ==
        "a?SIG=(hidden)&b=SIG%3d(hidden) password=(hidden); (hidden) %3");
  CHECK(withoutCredentials(std::string(83, 'k') + "sig==") == "(hidden)");
}

TEST_CASE("HMAC-SHA256 gives the results of RFC 4231, for a short key and a long one") {
  CHECK(encodeHex(hmacSha256("Jefe", "what do ya want for nothing?")) ==
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  CHECK(encodeHex(hmacSha256(std::string(131, '\xaa'),
                             "Test Using Larger Than Block-Size Key - Hash Key First")) ==
        "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
}

}  // namespace
}  // namespace batchite::api
