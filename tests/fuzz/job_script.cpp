// The directives of Slurm, PBS and LSF scripts. Nothing is submitted.

#include "hpc/refusal.hpp"
#include "hpc/syntax/job_request.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  using hpc::Submitter;
  for (const Submitter submitter : {Submitter::sbatch, Submitter::qsub, Submitter::bsub}) {
    try {
      hpc::parseJobRequest(submitter, {}, input);
    } catch (const hpc::Refusal& refusal) {
      require(*refusal.what() != '\0', "a refusal has a reason");
    }
  }
}

}  // namespace batchite::fuzz
