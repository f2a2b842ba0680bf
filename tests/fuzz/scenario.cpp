// The scenario files of `batchite simulate`.

#include "emulator/simulation/scenario.hpp"

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "base/json/strict.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  try {
    simulation::readScenario(parseStrictJson(input));
  } catch (const std::invalid_argument& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
