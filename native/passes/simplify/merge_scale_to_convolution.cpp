// conv(x, w, b) * s + t  ->  conv(x, w * s, b * s + t)
// Valid when s and t vary along the channel axis only and nothing else reads the convolution.

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "passes/simplify/channel_affine.hpp"

namespace tomnn {

bool mergeScaleToConvolution(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Mul, &op::Div, &op::Add, &op::Sub})) return false;
  const std::optional<WithConstant> operands = splitConstant(node);
  if (!operands || (operands->constantIsFirst && !node.op->has(kCommutative))) return false;
  const Node* conv = soleConvolution(operands->variable, node);
  ConstantPtr entries = conv != nullptr ? alongAxis(operands->constant, operands->variable->type, 1) : nullptr;
  if (!entries) return false;
  if (node.is(op::Div)) entries = recipe::unary(kernels::Unary::Reciprocal, entries);
  if (node.is(op::Sub)) entries = recipe::unary(kernels::Unary::Neg, entries);
  const bool scales = node.is(op::Mul) || node.is(op::Div);
  Value* merged = withChannelAffine(*conv, scales ? entries : nullptr, scales ? nullptr : entries, rewriter);
  return merged != nullptr && rewriter.replace(node, merged);
}

}  // namespace tomnn
