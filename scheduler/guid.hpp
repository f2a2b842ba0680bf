#pragma once

#include <cstdint>
#include <string>

#include <fmt/compile.h>

namespace batchite {

/// A version 4 GUID, in lower case, from random bits.
inline std::string formatGuid(std::uint64_t high, std::uint64_t low) {
  return fmt::format(FMT_COMPILE("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}"), high >> 32U,
                     (high >> 16U) & 0xffffU, high & 0xfffU, 0x8000U | (low >> 50U),
                     low & 0xffff'ffff'ffffU);
}

}  // namespace batchite
