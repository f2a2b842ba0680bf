#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/http/message.hpp"
#include "base/url.hpp"

namespace batchite::api {

/// The ways in which real clients depart from the documented string to sign. They combine.
enum SigningQuirk : std::uint8_t {
  otherLength = 1U << 0U,         ///< A length that was not sent is signed, or a zero one is not.
  bothDates = 1U << 1U,           ///< `Date` is signed although `ocp-date` is sent.
  accountAsSent = 1U << 2U,       ///< The account's name keeps its capitals.
  bareApostrophe = 1U << 3U,      ///< `%27` in the path is signed as `'`.
  queryNamesAsSent = 1U << 4U,    ///< They keep their capitals.
  noEmptyQueryValues = 1U << 5U,  ///< Parameters without a value are left out.
  queryDecodedTwice = 1U << 6U,
};

/// The quirks that could change this request's string.
unsigned possibleQuirks(const Request& request, const Target& target, std::string_view account);

/// What a shared-key signature covers. With no quirks it is the documented string.
std::string stringToSign(const Request& request, const Target& target, std::string_view account,
                         unsigned quirks = 0);

}  // namespace batchite::api
