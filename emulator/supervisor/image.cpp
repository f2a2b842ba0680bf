#include "emulator/supervisor/image.hpp"

asm(".pushsection .rodata\n"
    ".globl batchiteSupervisorBegin, batchiteSupervisorEnd\n"
    ".hidden batchiteSupervisorBegin, batchiteSupervisorEnd\n"
    "batchiteSupervisorBegin:\n"
    ".incbin \"" BATCHITE_SUPERVISOR_PROGRAM
    "\"\n"
    "batchiteSupervisorEnd:\n"
    ".popsection");

extern "C" const char batchiteSupervisorBegin[];
extern "C" const char batchiteSupervisorEnd[];

namespace batchite::supervisor {

std::string_view image() {
  return {batchiteSupervisorBegin, batchiteSupervisorEnd};
}

}  // namespace batchite::supervisor
