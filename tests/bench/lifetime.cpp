// What a test pays for an emulator of its own.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>

#include "batchite/emulator.hpp"

namespace {

/// It answers a request in between, so that it is known to be up.
double millisecondsOfLife() {
  const auto start = std::chrono::steady_clock::now();
  if (batchite::Emulator().send({"GET", "/pools?api-version=2025-06-01"}).status != 200) {
    throw std::runtime_error("the emulator refused a request");
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

int main() try {
  const double first = millisecondsOfLife();
  std::vector<double> lives(1000);
  std::ranges::generate(lives, millisecondsOfLife);
  std::ranges::sort(lives);
  fmt::print(
      "create and destroy an emulator: {:.3f} ms, the median of 1,000 that each answer a request; "
      "the first in the process took {:.1f} ms\n",
      lives[lives.size() / 2], first);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
