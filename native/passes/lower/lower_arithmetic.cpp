// Elementwise ops that the runtime lacks, or computes otherwise, are spelt with ones that it has.

#include "ops/mnn/ops.hpp"
#include "passes/match.hpp"
#include "passes/passes.hpp"

namespace tomnn {
namespace {

// The runtime rounds halves away from zero. Halving first sends exactly those to the even side.
Value* roundedToEven(Value* x, Builder& build) {
  const auto away = [&](Value* value) {
    return build.createTyped(mnn_op::UnaryOp, {value}, {{"opType", "ROUND"}, {"T", "DT_FLOAT"}}, {value->type})
        .result();
  };
  Value* nearest = away(x);
  Value* isNoTie = build.notEqual(build.unary(op::Abs, build.sub(nearest, x)), 0.5);
  return build.select(isNoTie, nearest, build.mul(away(build.mul(x, 0.5)), 2));
}

// The runtime's MOD has the dividend's sign for floats, and the divisor's for integers.
Value* floatFloorMod(Value* a, Value* b, Builder& build) {
  Value* remainder = build.binary(op::Mod, a, b);
  return build.select(build.less(build.mul(build.unary(op::Sign, remainder), b), 0), build.add(remainder, b),
                      remainder);
}

Value* parametricRelu(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  const ConstantPtr slopes = node.operand(1)->constant();
  if (slopes && sameShape(x->type, node.result()->type)) {
    if (slopes->count() == 1) return build.apply(op::LeakyRelu, {x}, {{"alpha", toFloats(*slopes)[0]}});
    if (const ConstantPtr byChannel = x->type.rank() == 4 ? alongAxis(slopes, x->type, 1) : nullptr) {
      return build
          .createTyped(mnn_op::PReLU, {x}, {{"slopeCount", byChannel->count()}, {"slope", byChannel}}, {x->type})
          .result();
    }
  }
  return build.select(build.less(x, 0), build.mul(x, node.operand(1)), x);
}

Value* lowered(const Node& node, Builder& build) {
  Value* a = node.operand(0);
  Value* b = node.operands().size() > 1 ? node.operand(1) : nullptr;
  const bool ofFloats = isFloat(a->type.element);
  if (node.is(op::Round)) return roundedToEven(a, build);
  if (node.is(op::PRelu)) return parametricRelu(node, build);
  if (node.is(op::Relu) && !ofFloats) return build.max(a, 0);
  if (node.is(op::FloorMod) && ofFloats) return floatFloorMod(a, b, build);
  if (node.is(op::Mod) && !ofFloats) return build.sub(a, build.mul(build.div(a, b), b));
  // The runtime's EQUAL compares the bits of floats.
  if (node.is(op::Equal) && ofFloats) return build.unary(op::Not, build.notEqual(a, b));
  if (node.is(op::Cast) && node.result()->type.element == Element::Bool) return build.notEqual(a, 0);
  return nullptr;
}

}  // namespace

bool lowerArithmetic(Node& node, Rewriter& rewriter) {
  if (!node.op->has(kElementwise)) return false;
  Value* replacement = lowered(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
