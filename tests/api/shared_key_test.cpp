#include "api/auth/shared_key.hpp"

#include <fstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <openssl/hmac.h>

#include "fixtures/catch2.hpp"

namespace batchite::api {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view exampleSecret = "batchite-test-key";
constexpr const char* exampleKey = "YmF0Y2hpdGUtdGVzdC1rZXk=";
constexpr const char* exampleDate = "Tue, 29 Jul 2014 21:49:13 GMT";
constexpr Time exampleTime = std::chrono::sys_days(2014y / 7 / 29) + 21h + 49min + 13s;

/// Signs `text` without the code under test.
NameValue authorizationOver(std::string_view text, std::string_view account = "myaccount") {
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), exampleSecret.data(), exampleSecret.size(),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr);
  std::array<unsigned char, 45> encoded{};
  EVP_EncodeBlock(encoded.data(), digest.data(), digest.size());
  return {"Authorization",
          fmt::format("SharedKey {}:{}", account, reinterpret_cast<const char*>(encoded.data()))};
}

/// "ok", or the status and the detail.
std::string verdictOn(const Request& request, Time now = exampleTime,
                      const SharedKey& key = SharedKey("myaccount", exampleKey)) {
  const auto failure = key.check(request, parseTarget(request.target).value_or(Target{}), now);
  return failure ? fmt::format("{} {}", failure->malformed ? 400 : 403, failure->detail) : "ok";
}

Request signedExample() {
  Request request{.method = "GET", .target = "/jobs?timeout=20&api-version=2024-07-01.20.0"};
  SharedKey("myaccount", exampleKey).sign(request, exampleTime);
  return request;
}

TEST_CASE("A target is split, then decoded") {
  const Target target =
      parseTarget("//jobs/a%3Ab//files/wd%2Fa+b%20%C3%A9/?$filter=a+b%2B%26c=d&&flag&e=&x[]=1")
          .value_or(Target{});
  CHECK(target.encodedPath == "//jobs/a%3Ab//files/wd%2Fa+b%20%C3%A9/");
  CHECK(target.segments == std::vector<std::string>{"jobs", "a:b", "files", "wd/a+b é"});
  CHECK(target.query == NameValues{{"$filter", "a b+&c=d"}, {"flag", ""}, {"e", ""}, {"x[]", "1"}});

  for (const char* root : {"/", "//", "/?"}) {
    const Target empty = parseTarget(root).value_or(target);
    CHECK(empty.segments.empty());
    CHECK(empty.query.empty());
  }
  CHECK(parseTarget("/./a/../%00").value_or(Target{}).segments ==
        std::vector<std::string>{".", "a", "..", std::string(1, '\0')});
  for (const char* bad : {"", "jobs", "*", "http://host/jobs", "/a b", "/%", "/%zz", "/?a=%2"}) {
    INFO(bad);
    CHECK_FALSE(parseTarget(bad));
  }
}

TEST_CASE("Percent-encoding keeps only what it is told to") {
  CHECK(percentEncode("aZ9-._~ /+é") == "aZ9-._~%20%2F%2B%C3%A9");
  CHECK(percentEncode("wd/a b:c", "/") == "wd/a%20b%3Ac");
  CHECK(percentEncode("").empty());
}

TEST_CASE("A signature made here is the documented one") {
  const Request request = signedExample();
  CHECK(request.header("ocp-date") == exampleDate);
  CHECK(request.header("Authorization") ==
        "SharedKey myaccount:rim1Jc4RcjZjORhT5YHFjtwyNZcHAKaNt1QZbxUXNyw=");
  CHECK(verdictOn(request) == "ok");
}

TEST_CASE("Each client's way of signing is accepted") {
  struct Way {
    const char* name;
    const char* target = "/p";
    NameValues headers;
    // What the client signs.
    const char* length = "";
    const char* date = "";
    const char* rest = "/myaccount/p";
  };
  const std::vector<Way> ways{
      {.name = "zero length signed", .headers = {{"Content-Length", "0"}}, .length = "0"},
      {.name = "zero length sent only", .headers = {{"Content-Length", "0"}}},
      {.name = "zero length signed only", .length = "0"},
      {.name = "second date unsigned", .headers = {{"Date", "x"}}},
      {.name = "second date signed", .headers = {{"Date", "x"}}, .date = "x"},
      {.name = "ocp headers sorted",
       .headers = {{"OCP-Z", "1"}, {"ocp-range", "bytes=0-1"}},
       .rest = "ocp-range:bytes=0-1\nocp-z:1\n/myaccount/p"},
      {.name = "names lowered", .target = "/p?Z=1&a=2", .rest = "/myaccount/p\na:2\nz:1"},
      {.name = "names as sent", .target = "/p?Z=1&a=2", .rest = "/myaccount/p\nZ:1\na:2"},
      {.name = "repeated name", .target = "/p?a=2&a=1", .rest = "/myaccount/p\na:1,2"},
      {.name = "empty value kept", .target = "/p?a=", .rest = "/myaccount/p\na:"},
      {.name = "empty value left out", .target = "/p?a="},
      {.name = "bare apostrophe", .target = "/it%27s", .rest = "/myaccount/it's"},
      {.name = "decoded twice",
       .target = "/p?a=1%2B2%2541%26b%3D3",
       .rest = "/myaccount/p\na:1 2A\nb:3"},
      {.name = "several at once",
       .target = "/p?timeOut=30&e=",
       .length = "0",
       .rest = "/myaccount/p\ntimeOut:30"},
  };
  for (const Way& way : ways) {
    INFO(way.name);
    Request request{.method = "GET", .target = way.target, .headers = way.headers};
    request.headers.push_back({"ocp-date", exampleDate});
    request.headers.push_back(
        authorizationOver(fmt::format("GET\n\n\n{}\n\n\n{}\n\n\n\n\n\nocp-date:{}\n{}", way.length,
                                      way.date, exampleDate, way.rest)));
    CHECK(verdictOn(request) == "ok");
    request.method = "DELETE";
    CHECK(verdictOn(request).starts_with("403 The MAC signature"));
  }

  for (const char* signedAccount : {"myaccount", "MyAccount"}) {
    const auto text = fmt::format("GET\n\n\n\n\n\n{}\n\n\n\n\n\n/{}/p", exampleDate, signedAccount);
    CHECK(verdictOn({.method = "GET",
                     .target = "/p",
                     .headers = {{"Date", exampleDate}, authorizationOver(text, "MyAccount")}}) ==
          "ok");
  }
}

TEST_CASE("Requests captured from real clients are accepted") {
  std::ifstream captures(BATCHITE_SHARED_DIR "/service/signatures.jsonl");
  if (!captures) {
    WARN("skipped: the captured signatures are absent");
    return;
  }
  const SharedKey key("batchite", "YmF0Y2hpdGUtZGV2ZWxvcG1lbnQta2V5LW5vdC1hLXNlY3JldA==");
  int count = 0;
  for (std::string line; std::getline(captures, line); ++count) {
    INFO(line);
    const auto capture = nlohmann::json::parse(line);
    Request request{
        .method = capture["method"], .target = capture["target"], .body = capture["body"]};
    for (const auto& header : capture["headers"]) request.headers.push_back({header[0], header[1]});
    const Time sent = parseHttpDate(request.header("ocp-date").value_or("")).value_or(Time{});
    CHECK(verdictOn(request, sent, key) == "ok");
  }
  CHECK(count >= 33);
}

TEST_CASE("The date must be readable and within 15 minutes") {
  Request request = signedExample();
  for (const int sign : {-1, 1}) {
    CHECK(verdictOn(request, exampleTime + sign * 900s) == "ok");
    CHECK(verdictOn(request, exampleTime + sign * 901s).starts_with("403 The request's date"));
  }
  request.headers.front().value = "Di, 29 Jul 2014 21:49:13 GMT";
  CHECK(verdictOn(request).starts_with("403 The request's date 'Di, 29"));
  request.headers.erase(request.headers.begin());
  CHECK(verdictOn(request) == "403 The request has neither an ocp-date nor a Date header.");
}

TEST_CASE("A bad credential is explained, without the key") {
  Request request = signedExample();
  const auto verdictWith = [&](const std::string& authorization) {
    request.headers.back().value = authorization;
    return verdictOn(request);
  };
  CHECK(verdictWith("SharedKey myaccount:AAAA") ==
        "403 The MAC signature found in the HTTP request 'AAAA' is not the same as any computed "
        "signature. Server used following string to sign: 'GET\n\n\n\n\n\n\n\n\n\n\n\n"
        "ocp-date:Tue, 29 Jul 2014 21:49:13 GMT\n/myaccount/jobs\napi-version:2024-07-01.20.0\n"
        "timeout:20'.");
  CHECK(
      verdictWith("SharedKey other:AAAA").starts_with("403 The request is signed for the account"));
  for (const char* header :
       {"", "SharedKey", "SharedKey a", "SharedKey :b", "SharedKey a:", "Basic a:b"}) {
    INFO(header);
    CHECK(verdictWith(header).starts_with("400"));
  }
  for (const char* form : {"SharedKey myaccount:{}", "SharedKey {}:myaccount", "Bearer {}"}) {
    CHECK(verdictWith(fmt::format(fmt::runtime(form), exampleKey)).find(exampleKey) ==
          std::string::npos);
  }
  request.headers.pop_back();
  CHECK(verdictOn(request) == "403 The request has no Authorization header.");
}

TEST_CASE("Only the key itself is a bearer credential") {
  const std::string key = randomKey();
  const auto accepts = [&](const std::string& value) {
    return SharedKey("batchite", key).isBearerOf({.headers = {{"authorization", value}}});
  };
  CHECK(accepts("Bearer " + key));
  CHECK(accepts("bearer  " + key));
  for (const std::string& wrong : {key, "Bearer " + randomKey(), "Bearer " + key + "A",
                                   "Bearer " + key.substr(0, 8), std::string("Bearer ")}) {
    CHECK_FALSE(accepts(wrong));
  }
}

TEST_CASE("A key must be base64") {
  for (const char* key : {"", "====", "abc", "a===", "ab=c", " abcd", "abcd\n", "ab_c", "abcé"}) {
    INFO(key);
    CHECK_THROWS_AS(SharedKey("batchite", key), std::invalid_argument);
  }
}

}  // namespace
}  // namespace batchite::api
