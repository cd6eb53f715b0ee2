// pow(x, 2)  ->  x * x;  1 / sqrt(x)  ->  rsqrt(x);  min(max(x, 0), 6)  ->  clip(x, 0, 6);  (x * 2) * 3  ->  x * 6
// One spelling for each, which is the faster one and the one that the recognisers look for.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Value* simplerPower(Value* x, float exponent, Builder& build) {
  if (exponent == 2) return build.mul(x, x);
  if (exponent == 3) return build.mul(build.mul(x, x), x);
  if (exponent == 0.5F) return build.unary(op::Sqrt, x);
  if (exponent == -0.5F) return build.unary(op::Rsqrt, x);
  return exponent == -1 ? build.unary(op::Reciprocal, x) : nullptr;
}

std::optional<std::pair<float, float>> boundsOf(const Node* node) {
  if (node != nullptr && node->is(op::Relu)) return std::pair(0.0F, kInfinity);
  if (node != nullptr && node->is(op::Clip)) return std::pair(node->get(attr::min), node->get(attr::max));
  return std::nullopt;
}

Value* simplerClip(const Node& node, float low, float high, Builder& build) {
  Value* x = node.operand(0);
  if (const auto inner = boundsOf(x->producer()); inner && x->hasOneUse()) {
    return build.clamp(x->producer()->operand(0), std::clamp(inner->first, low, high),
                       std::clamp(inner->second, low, high));
  }
  return node.is(op::Clip) && low == 0 && high == kInfinity ? build.unary(op::Relu, x) : nullptr;
}

// For a node with one operand that is a single number and adds no axis.
Value* simplerWithNumber(const Node& node, const WithConstant& operands, Builder& build) {
  Value* x = operands.variable;
  const float number = toFloats(*operands.constant)[0];
  if (std::isnan(number)) return nullptr;
  if (node.is(op::Pow) && !operands.constantIsFirst) return simplerPower(x, number, build);
  if (node.is(op::Div) && operands.constantIsFirst && number == 1) return build.unary(op::Reciprocal, x);
  if (node.is(op::Max)) return build.clamp(x, number, kInfinity);
  if (node.is(op::Min)) return build.clamp(x, -kInfinity, number);
  const Node* inner = node.is(op::Mul) ? soleProducer(x, op::Mul, node) : nullptr;
  const std::optional<WithConstant> innerOperands = inner != nullptr ? splitConstant(*inner) : std::nullopt;
  if (!innerOperands || !innerOperands->constant->dims().empty()) return nullptr;
  const float factor = number * toFloats(*innerOperands->constant)[0];
  return std::isnormal(factor) ? build.mul(innerOperands->variable, factor) : nullptr;
}

Value* simpler(const Node& node, Builder& build) {
  if (node.is(op::Reciprocal)) {
    const Node* root = node.operand(0)->producedBy(op::Sqrt);
    return root != nullptr ? build.unary(op::Rsqrt, root->operand(0)) : nullptr;
  }
  if (const auto bounds = boundsOf(&node)) {
    return bounds->first <= bounds->second ? simplerClip(node, bounds->first, bounds->second, build) : nullptr;
  }
  const std::optional<WithConstant> operands = splitConstant(node);
  if (!operands || operands->constant->count() != 1) return nullptr;
  const bool addsNoAxis =
      operands->constant->dims().empty() || sameShape(operands->variable->type, node.result()->type);
  return addsNoAxis ? simplerWithNumber(node, *operands, build) : nullptr;
}

}  // namespace

bool simplifyArithmetic(Node& node, Rewriter& rewriter) {
  if (!node.op->has(kElementwise) || !isFloat(node.result()->type.element)) return false;
  Value* replacement = simpler(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
