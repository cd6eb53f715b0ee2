// Runs the source alone, to see how far it gets on some inputs.
#pragma once

#include <cstdint>
#include <optional>

#include "eval/run.hpp"

namespace tomnn::check {

struct Trial {
  // Why the source does not take the inputs. Empty too when the work ran out first.
  std::optional<Diagnostic> trouble;
  int64_t nodesRun = 0;
  // Of the operands of the node that failed.
  Ints sizesInTrouble;
  bool givesNans = false;
};

// A few seconds' worth.
inline constexpr int64_t kWorkOfTrials = int64_t{1} << 25;

// `workLeft` counts the elements that are computed.
Trial trySource(const Program& source, const Constants& inputs, int64_t& workLeft);

}  // namespace tomnn::check
