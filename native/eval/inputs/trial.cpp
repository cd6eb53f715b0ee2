#include "eval/inputs/trial.hpp"

#include <algorithm>

#include "eval/tensors.hpp"
#include "eval/trouble.hpp"

namespace tomnn::check {

Trial trySource(const Program& source, const Constants& inputs, int64_t& workLeft) {
  constexpr int64_t kWorkOfANode = 128;
  // A weight is only read, and a table only in part.
  constexpr int64_t kWeightsPerElement = 64;
  Trial trial;
  RunState state{.observer = [&](const Node& node, Constants& results) {
    ++trial.nodesRun;
    workLeft -= kWorkOfANode;
    for (const ConstantPtr& result : results)
      workLeft -= result ? result->count() / (node.operands().empty() ? kWeightsPerElement : 1) : 0;
    if (workLeft < 0) fail(Code::LimitExceeded, "trying inputs takes too long");
  }};
  Run run(source, inputs, state);
  try {
    trial.givesNans = std::ranges::any_of(run.results(), hasNans);
  } catch (const Failure& failure) {
    const Diagnostic& trouble = failure.diagnostics.front();
    if (trouble.code == Code::ReadFailed) throw;
    if (isFault(trouble)) trial.trouble = trouble;
    for (const Value* operand : run.isDone() ? Values() : run.next().operands()) {
      if (const ConstantPtr& tensor = run.valueOf(operand))
        trial.sizesInTrouble.insert(trial.sizesInTrouble.end(), tensor->dims().begin(), tensor->dims().end());
    }
  }
  return trial;
}

}  // namespace tomnn::check
