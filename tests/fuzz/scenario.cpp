// The scenario files of `batchite simulate`.

#include "emulator/simulation/scenario.hpp"

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "api/control/strict_json.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  try {
    simulation::readScenario(api::parseStrictJson(input));
  } catch (const std::invalid_argument& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
