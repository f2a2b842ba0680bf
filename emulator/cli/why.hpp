#pragma once

#include <optional>
#include <string>

namespace batchite::cli {

struct WhyArguments {
  std::optional<int> port;
  std::optional<std::string> subject;  ///< `JOB` or `JOB/TASK`.
  std::optional<std::string> pool;
  bool json = false;
};

int printWhy(const WhyArguments& arguments);

}  // namespace batchite::cli
