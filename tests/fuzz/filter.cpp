// OData's $filter.

#include "api/batch/filter.hpp"

#include <array>
#include <stdexcept>

#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  using namespace api::batch;
  const std::array<FilterValue, 6> record{
      std::string_view("t1"), std::string_view("active"), true, 3, Time(), std::monostate()};
  try {
    const Filter filter(input, {{"id", FilterKind::id},
                                {"state", FilterKind::word},
                                {"enableAutoScale", FilterKind::flag},
                                {"executionInfo/exitCode", FilterKind::number},
                                {"creationTime", FilterKind::time},
                                {"name", FilterKind::prefixOnly}});
    static_cast<void>(filter.matches([&](std::size_t property) { return record.at(property); }));
  } catch (const std::invalid_argument& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
