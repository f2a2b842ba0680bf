#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "base/time.hpp"
#include "scheduler/autoscale/samples.hpp"

namespace batchite::autoscale {

/// What happens to a node's running tasks when it is taken away.
enum class Deallocation : std::uint8_t { requeue, terminate, taskCompletion, retainedData };

struct FormulaError : std::runtime_error {
  enum class Kind : std::uint8_t {
    syntax,
    tooLong,           ///< In characters or statements.
    invalid,           ///< Wrong whatever the samples: an unknown name, a wrong type or arity.
    failed,            ///< Wrong for these samples: an index out of range, an infinite target.
    insufficientData,  ///< Too few samples in a window.
  };

  /// `what()` is Azure's form: `Line 1, Col 5: text`.
  FormulaError(Kind kind, int line, int column, std::string_view text);

  Kind kind;
  int line;
  int column;          ///< In characters.
  std::string reason;  ///< The text without the position.
};

struct Inputs {
  Time now;
  int targetDedicated = 0;
  int targetLowPriority = 0;
  Readings current;  ///< What node counts and `$TaskSlotsPerNode` read as, when used as numbers.
  const SampleHistory* history = nullptr;  ///< Never null.
  std::function<double()> random;          ///< From 0 to 1.
};

/// Greater targets are cut down to this, so that the sum of the two fits an `int`.
inline constexpr int maxTarget = 1'000'000'000;

struct Evaluation {
  std::string results;  ///< Azure's results string. After an error, the unchanged targets.
  int targetDedicated = 0;
  int targetLowPriority = 0;
  Deallocation deallocation = Deallocation::requeue;
  std::optional<FormulaError> error;
  NameValues variables;  ///< What `results` is made of.
};

struct Program;

/// A parsed formula. Copies are cheap.
class Formula {
 public:
  /// Throws a `FormulaError` of kind `syntax` or `tooLong`.
  explicit Formula(std::string_view text);

  [[nodiscard]] Evaluation evaluate(const Inputs& inputs) const;

 private:
  std::shared_ptr<const Program> program_;
};

/// Parses and evaluates; a parse failure is reported like any other error.
Evaluation evaluate(std::string_view text, const Inputs& inputs);

}  // namespace batchite::autoscale
