// The config file.

#include "emulator/config/options.hpp"

#include <stdexcept>

#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  try {
    emulator::parseOptions(input);
  } catch (const std::invalid_argument& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
