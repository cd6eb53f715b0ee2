// batchNorm(x)  ->  x * s + t
// The runtime has no kernel for it. A file for training keeps the op, when its statistics are constant.
#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "ops/expansions/primitives.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool transformBatchNormal(Node& node, Rewriter& rewriter) {
  if (!node.is(op::BatchNorm)) return false;
  const auto statistic = [&](size_t operand) { return node.operand(operand)->constant(); };
  if (!rewriter.options().forTraining || !statistic(1) || !statistic(2) || !statistic(3) || !statistic(4)) {
    return rewriter.replace(node, expandBatchNorm(rewriter, node.operands(), node.attributes));
  }
  const Attributes attributes{{"channels", statistic(1)->count()}, {"slopeData", statistic(1)},
                              {"biasData", statistic(2)},          {"meanData", statistic(3)},
                              {"varData", statistic(4)},           {"epsilon", node.get(attr::epsilon)}};
  return rewriter.replace(
      node, rewriter.createTyped(mnn_op::BatchNorm, {node.operand(0)}, attributes, {node.result()->type}).result());
}

}  // namespace tomnn
