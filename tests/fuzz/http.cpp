// Reading a request from the wire gives the same result however its bytes are cut into packets.

#include <algorithm>
#include <optional>
#include <string>

#include "base/url.hpp"
#include "emulator/server/request_parser.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {
namespace {

std::optional<api::Request> readInPackets(std::string_view input, std::size_t packet) {
  emulator::RequestParser parser;
  emulator::RequestParser::Error error;
  std::size_t used = 0;
  for (std::size_t arrived = 0; arrived < input.size() && !error && !parser.is_done();) {
    arrived = std::min(input.size(), arrived + packet);
    used += parser.feed({input.data() + used, arrived - used}, error);
  }
  if (error || !parser.is_done()) return std::nullopt;
  return parser.takeRequest();
}

}  // namespace

void tryInput(std::string_view input) {
  const auto whole = readInPackets(input, input.size());
  const auto pieces = readInPackets(input, 7);
  if (!whole || !pieces) return;
  require(whole->target == pieces->target && whole->body == pieces->body, "packets do not matter");
  static_cast<void>(parseTarget(whole->target));
  static_cast<void>(parseQuery(whole->body));
}

}  // namespace batchite::fuzz
