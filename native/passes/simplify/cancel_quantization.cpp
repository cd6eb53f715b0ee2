// quantize(dequantize(q, s, z), s, z)  ->  q
// Valid when both use the same constant scale and zero, and the clamp spans all of q's type. Ops that only move
// elements may stand between the two, if there is one scale for all.
#include <cmath>

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool sameParameter(const Value* a, const Value* b) {
  return a->constant() && b->constant() && sameConstant(*a->constant(), *b->constant());
}

bool spansItsType(const Node& quantize) {
  const Element element = quantize.result()->type.element;
  const float codes =
      static_cast<float>(quantize.get(attr::highestCode)) - static_cast<float>(quantize.get(attr::lowestCode)) + 1;
  return sizeOf(element) <= 2 && codes == std::ldexp(1.0F, 8 * static_cast<int>(sizeOf(element)));
}

}  // namespace

bool cancelQuantization(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Quantize) || !spansItsType(node)) return false;
  const Node* source = node.operand(0)->producer();
  const Node* mover = nullptr;
  if (source != nullptr && numberOf(node.operand(1)) &&
      isOneOf(*source, {&op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Transpose, &op::Slice})) {
    mover = std::exchange(source, source->operand(0)->producer());
  }
  if (source == nullptr || !source->is(op::Dequantize) ||
      source->operand(0)->type.element != node.result()->type.element ||
      !sameParameter(source->operand(1), node.operand(1)) || !sameParameter(source->operand(2), node.operand(2))) {
    return false;
  }
  for (const float scale : toFloats(*node.operand(1)->constant())) {
    if (!std::isnormal(scale)) return false;
  }
  if (mover == nullptr) return rewriter.replace(node, source->operand(0));
  Values operands = mover->operands();
  operands[0] = source->operand(0);
  return rewriter.replace(node, rewriter.apply(*mover->op, operands, mover->attributes));
}

}  // namespace tomnn
