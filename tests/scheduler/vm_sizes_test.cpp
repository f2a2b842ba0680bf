#include "scheduler/pools/vm_sizes.hpp"

#include <fstream>
#include <sstream>

#include "base/text.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::scheduler {
namespace {

void checkFound(const std::optional<VmSize>& found, const VmSize& expected) {
  INFO(expected.name);
  const VmSize size = found.value_or(VmSize{});
  CHECK(size.name == expected.name);
  CHECK(size.family == expected.family);
  CHECK(size.cores == expected.cores);
  CHECK(size.memoryGiB == expected.memoryGiB);
  CHECK(size.gpus == expected.gpus);
}

TEST_CASE("The catalogue agrees with the sizes that Azure lists") {
  std::ifstream file(BATCHITE_SHARED_DIR "/service/vm-sizes.tsv");
  std::string line;
  if (!std::getline(file, line)) {
    WARN("skipped: vm-sizes.tsv is absent");
    return;
  }
  int rows = 0;
  for (; std::getline(file, line); ++rows) {
    std::istringstream row(line);
    std::vector<std::string> cells(5);
    for (std::string& cell : cells) std::getline(row, cell, '\t');
    const auto found = findVmSize(cells[0]);
    checkFound(found, {cells[0], cells[1], parseNumber<int>(cells[2]).value_or(-1),
                       parseNumber<double>(cells[3]).value_or(-1),
                       parseNumber<int>(cells[4]).value_or(found ? found->gpus : 0)});
    CHECK(std::ranges::count(knownVmSizes(), cells[0], &VmSize::name) == 1);
  }
  CHECK(rows > 0);
}

TEST_CASE("Every listed size is found, in any case") {
  REQUIRE(knownVmSizes().size() > 300);
  for (const VmSize& size : knownVmSizes()) checkFound(findVmSize(lower(size.name)), size);
}

TEST_CASE("Sizes outside the catalogue follow from their names") {
  const std::vector<VmSize> sizes{
      {"Standard_D4s_v6", "standardDSv6Family", 4, 16},
      {"Standard_D4ps_v5", "standardDPSv5Family", 4, 16},
      {"Standard_D8lds_v5", "standardDLDSv5Family", 8, 16},
      {"Standard_E8-4ds_v5", "standardEDSv5Family", 4, 64},
      {"Standard_E32-8s_v6", "standardESv6Family", 8, 256},
      {"Standard_DS13-2_v2", "standardDSv2Family", 2, 56},
      {"Standard_B2ms", "standardBSFamily", 2, 8},
      {"Standard_B2ts_v2", "standardBSv2Family", 2, 1},
      {"Standard_ND96isr_H100_v5", "standardNDISH100v5Family", 96, 1920, 8},
  };
  for (const VmSize& size : sizes) checkFound(findVmSize(lower(size.name)), size);
}

TEST_CASE("Other names are not found") {
  for (const char* name : {"",
                           "thisisinvalid",
                           "small",
                           "Standard_",
                           "Standard_D",
                           "D2s_v3",
                           "Standard_D3s_v3",
                           "Standard_D02s_v3",
                           "Standard_D2s_v3 ",
                           "Standard_D2s_v2",
                           "Standard_D3s_v6",
                           "Standard_D0s_v6",
                           "Standard_D99999999999s_v6",
                           "Standard_D4ss_v6",
                           "Standard_D4z_v6",
                           "Standard_D4s_v",
                           "Standard_D4s_v0",
                           "Standard_Q4s_v6",
                           "Basic_D4s_v6",
                           "Standard_D4-2s_v3",
                           "Standard_E8-3ds_v5",
                           "Standard_E8-ds_v5",
                           "Standard_HB120-60rs_v3",
                           "Standard_NC4s__v6",
                           "Standard_D4#s_v6"}) {
    INFO(name);
    CHECK_FALSE(findVmSize(name));
  }
}

TEST_CASE("The user's sizes come first, and cloud services have names of their own") {
  const std::vector<VmSize> extra{{"Standard_D2s_v3", "mine", 3, 5, 1}};
  checkFound(findVmSize("STANDARD_D2S_V3", extra), extra[0]);
  checkFound(findCloudServiceSize("standard_d2s_v3", extra), extra[0]);
  checkFound(findCloudServiceSize("small"), {"Small", "standardA0_A7Family", 1, 1.75});
  checkFound(findCloudServiceSize("extralarge"), {"ExtraLarge", "standardA0_A7Family", 8, 14});
  CHECK_FALSE(findCloudServiceSize("huge"));
}

}  // namespace
}  // namespace batchite::scheduler
