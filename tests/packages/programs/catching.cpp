// Fails if an error or a string from the library upsets this program's own C++ library.

#include <exception>
#include <stdexcept>

#include <batchite/emulator.hpp>

int main() {
  batchite::Emulator emulator;
  if (emulator.send({"GET", "/_batchite/clock"}).body.empty()) return 1;
  try {
    emulator.setRules("no JSON");
  } catch (const std::invalid_argument&) {
    return std::uncaught_exceptions();
  }
  return 1;
}
