// batchNorm(conv(x, w, b))  ->  conv(x, w * s, (b - mean) * s + bias), with s = scale / sqrt(variance + e)
// Valid when the statistics are constant and nothing else reads the convolution.

#include "passes/rewriter.hpp"
#include "passes/simplify/channel_affine.hpp"

namespace tomnn {

bool mergeBNToConvolution(Node& node, Rewriter& rewriter) {
  if (!node.is(op::BatchNorm) || rewriter.options().forTraining) return false;
  const Node* conv = soleConvolution(node.operand(0), node);
  for (size_t i = 1; i < node.operands().size(); ++i) {
    if (conv == nullptr || !node.operand(i)->constant() || node.operand(i)->type.rank() != 1) return false;
  }
  Value* deviation = rewriter.unary(op::Sqrt, rewriter.add(node.operand(4), node.get(attr::epsilon)));
  Value* scale = rewriter.div(node.operand(1), deviation);
  Value* shift = rewriter.sub(node.operand(2), rewriter.mul(node.operand(3), scale));
  Value* merged =
      shift->constant() ? withChannelAffine(*conv, scale->constant(), shift->constant(), rewriter) : nullptr;
  return merged != nullptr && rewriter.replace(node, merged);
}

}  // namespace tomnn
