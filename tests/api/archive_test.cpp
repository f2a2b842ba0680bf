#include "api/rows/archive.hpp"

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "fixtures/catch2.hpp"

namespace batchite::api::rows {

TEST_CASE("Numbers that JSON lacks are stored too") {
  using Limits = std::numeric_limits<double>;
  std::vector numbers{0.1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()};
  const std::string body = Archive::save([&](Archive& archive) { archive("numbers", numbers); });

  std::vector<double> loaded;
  Archive::load(body, [&](Archive& archive) { archive("numbers", loaded); });

  REQUIRE(loaded.size() == 4);
  CHECK(std::isnan(loaded.back()));
  loaded.back() = numbers.back() = 0;
  CHECK(loaded == numbers);
}

}  // namespace batchite::api::rows
