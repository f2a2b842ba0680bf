// A slurm.conf, or the output of `scontrol show`.

#include "hpc/syntax/slurm_conf.hpp"

#include "hpc/refusal.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  try {
    hpc::parseSlurmConf(input);
  } catch (const hpc::Refusal& refusal) {
    require(*refusal.what() != '\0', "a refusal has a reason");
  }
}

}  // namespace batchite::fuzz
