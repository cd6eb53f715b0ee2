// matMul(transpose(conv(x)), k) * s  ->  matMul(transpose(conv(x) * s), k), for a number s
// A factor passes through movements and products unchanged. It moves only where it reaches a convolution, whose weights
// then take it, as attention's scale reaches the layer that makes the queries.
#include <algorithm>
#include <utility>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"
#include "passes/simplify/channel_affine.hpp"

namespace tomnn {
namespace {

constexpr size_t kLongestChain = 8;

bool handsFactorOn(const Node& node) {
  return isOneOf(node, {&op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Transpose, &op::MatMul});
}

// A shape is the same whatever the factor.
bool onlyOneReadsElements(const Value* x) {
  return std::ranges::count_if(x->uses(), [](const Use& use) { return !use.node->is(op::Shape); }) == 1;
}

}  // namespace

bool hoistScales(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Mul, &op::Div}) || !isFloat(node.result()->type.element)) return false;
  const std::optional<WithConstant> operands = splitConstant(node);
  if (!operands || !operands->constant->dims().empty() || (operands->constantIsFirst && node.is(op::Div))) return false;
  const float number = toFloats(*operands->constant)[0];
  const float factor = node.is(op::Div) ? 1 / number : number;
  // Weights may be stored, and are often run, in fp16.
  if (!(factor >= 1.0F / 32 && factor <= 1)) return false;

  Value* x = operands->variable;
  Values chain;
  while (chain.size() < kLongestChain && x->producer() != nullptr && handsFactorOn(*x->producer())) {
    if (!onlyOneReadsElements(x)) return false;
    chain.push_back(std::exchange(x, x->producer()->operand(0)));
  }
  if (chain.empty() || !x->hasOneUse() || x->producedBy(op::Conv) == nullptr) return false;
  Node& reader = *x->uses().front().node;
  const Node* conv = soleConvolution(x, reader);
  if (conv == nullptr) return false;
  rewriter.at(reader);
  Value* scaled =
      withChannelAffine(*conv, recipe::filled({conv->operand(1)->constant()->dims()[0]}, factor), nullptr, rewriter);
  if (scaled == nullptr) return false;
  rewriter.setOperand(reader, 0, scaled);
  // They are no longer the source's tensors of these names.
  for (Value* value : chain) value->name.clear();
  return rewriter.replace(node, operands->variable);
}

}  // namespace tomnn
