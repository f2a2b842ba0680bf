#include <cstddef>
#include <cstdint>

#include "tests/fuzz/support/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  batchite::fuzz::tryInput({reinterpret_cast<const char*>(data), size});
  return 0;
}
