// Catch2 2 compiles its whole implementation into the one file that defines this.
#define CATCH_CONFIG_RUNNER
#include "fixtures/catch2.hpp"

int main(int argc, char** argv) {
  return Catch::Session().run(argc, argv);
}
