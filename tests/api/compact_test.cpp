#include <algorithm>
#include <functional>
#include <iterator>
#include <random>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "base/compact/block_set.hpp"
#include "base/compact/boxed.hpp"
#include "base/compact/short_text.hpp"
#include "fixtures/catch2.hpp"

namespace batchite {

TEST_CASE("A block set does what a standard set does, whatever the order of its items") {
  constexpr int count = 3000;
  const int order = GENERATE(0, 1, 2);
  std::mt19937 random(1);
  const auto anyNumber = [&] { return static_cast<int>(random() % count); };
  BlockSet<int, std::less<>> set;
  std::set<int> expected;
  const auto agrees = [&](int key) {
    const auto first = expected.lower_bound(key);
    return (first == expected.end() ? set.from(key) == set.end() : *set.from(key) == *first) &&
           (set.find(key) != set.end()) == expected.contains(key) && set.size() == expected.size();
  };

  for (const bool adding : {true, false, true}) {
    for (int step = 0; step < count; ++step) {
      const int key = order == 0 ? step : (order == 1 ? count - 1 - step : anyNumber());
      if (!adding) {
        set.erase(key);
        expected.erase(key);
      } else if (expected.insert(key).second) {
        REQUIRE(set.insert(key) == key);
      }
      REQUIRE((agrees(key) && agrees(anyNumber())));
    }
    CHECK(std::ranges::equal(set, expected));
    CHECK(std::ranges::equal(std::views::reverse(set), std::views::reverse(expected)));
    CHECK(set.empty() == expected.empty());
  }
}

TEST_CASE("A short text keeps every byte, whatever its length") {
  std::string text(GENERATE(0, 1, 15, 16, 255, 70'000), '\xff');
  if (!text.empty()) text.front() = '\0';
  ShortText held = text;
  ShortText copy = "a text that is too long to be in place";
  copy = held;
  const ShortText moved = std::move(held);
  CHECK(copy.view() == text);
  CHECK(moved.view() == text);
  CHECK(moved.empty() == text.empty());
}

TEST_CASE("A box takes room only for an unusual value, and a copy has its own") {
  CHECK_FALSE(Boxed(0).isHeld());
  const Boxed seven(7);
  Boxed copy = seven;
  ++copy.edit();
  CHECK(*seven == 7);
  CHECK(*copy == 8);
}

}  // namespace batchite
