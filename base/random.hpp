#pragma once

#include <cstdint>
#include <random>

namespace batchite {

/// A seeded generator whose place in its sequence can be stored as two numbers.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : seed_(seed), engine_(seed) {}

  std::uint64_t operator()() {
    ++draws_;
    return engine_();
  }

  void members(auto& archive) {
    archive("seed", seed_)("draws", draws_);
    if (!archive.loading()) return;
    engine_.seed(seed_);
    engine_.discard(draws_);
  }

 private:
  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
  std::mt19937_64 engine_;
};

}  // namespace batchite
