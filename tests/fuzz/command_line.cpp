// A task's command line, split into words and through the `cmd /c` shim. Nothing is run.

#include "emulator/nodes/commands/command_line.hpp"

#include "emulator/nodes/commands/cmd_shim.hpp"
#include "emulator/platform/launch.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  try {
    if (const auto words = emulator::shimCmd(input, {{"NAME", "; unquoted"}})) {
      require(input.find("unquoted") != std::string_view::npos ||
                  words->at(2).find("unquoted") == std::string::npos,
              "a variable's value never becomes shell syntax");
    }
    require(!emulator::splitCommandLine(input).empty(), "a command names a program");
  } catch (const emulator::LaunchError& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
