#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace batchite::fuzz {

/// Each fuzzer defines it.
void tryInput(std::string_view input);

/// A broken promise is a crash, so that libFuzzer keeps the input.
inline void require(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken: %.*s\n", static_cast<int>(promise.size()), promise.data());
  std::abort();
}

}  // namespace batchite::fuzz
