// Elementwise ops that the runtime lacks, or computes otherwise, are spelt with ones that it has.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "mnn/lower/exact_integers.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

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
    if (slopes->count() == 1) return build.apply(op::LeakyRelu, {x}, {{attr::alpha, toFloats(*slopes)[0]}});
    if (const ConstantPtr byChannel = x->type.rank() == 4 ? alongAxis(slopes, x->type, 1) : nullptr) {
      return build
          .createTyped(mnn_op::PReLU, {x}, {{"slopeCount", byChannel->count()}, {"slope", byChannel}}, {x->type})
          .result();
    }
  }
  return build.select(build.less(x, 0), build.mul(x, node.operand(1)), x);
}

// No element of the integer value is larger in magnitude, as far as a short look at its producers tells.
double magnitudeBound(const Value* x, int depth = 4) {
  constexpr double kAny = 0x1p31;
  if (const ConstantPtr known = x->constant(); known && known->count() <= 1 << 16 && !isFloat(known->element())) {
    double bound = 0;
    for (const int64_t value : toInts(*known)) bound = std::max(bound, std::abs(static_cast<double>(value)));
    return bound;
  }
  if (sizeOf(x->type.element) <= 2) return x->type.element == Element::Bool ? 1 : 1 << 8 * sizeOf(x->type.element);
  const Node* node = x->producer();
  if (node == nullptr || depth == 0) return kAny;
  const auto of = [&](size_t index) { return magnitudeBound(node->operand(index), depth - 1); };
  if (isOneOf(*node, {&op::Add, &op::Sub})) return of(0) + of(1);
  if (node->is(op::Range) && of(0) + of(1) < kAny) return std::max(of(0), of(1));
  return isOneOf(*node, {&op::Cast, &op::Reshape, &op::Unsqueeze, &op::Transpose, &op::Gather}) ? of(0) : kAny;
}

// A shift and the runtime's reductions are exact.
Value* exactProduct(Value* a, Value* b, Builder& build) {
  if (a->constant()) std::swap(a, b);
  if (const ConstantPtr known = b->constant(); known && known->dims().empty()) {
    const int64_t factor = toInts(*known)[0];
    if (factor > 0 && factor <= kEnd && std::has_single_bit(static_cast<uint64_t>(factor))) {
      return build.binary(op::ShiftLeft, a, std::countr_zero(static_cast<uint64_t>(factor)));
    }
  }
  return reducedPair(op::ReduceProd, a, b, build);
}

// On x86 the runtime computes these on integers by way of floats, which hold 24 bits.
Value* exactForIntegers(const Node& node, Builder& build) {
  constexpr double kExact = 0x1p24;
  if (!isOneOf(node, {&op::Mul, &op::Min, &op::Max, &op::Abs, &op::Neg})) return nullptr;
  Value* a = node.operand(0);
  Value* b = node.operands().back();
  const double bound =
      node.is(op::Mul) ? magnitudeBound(a) * magnitudeBound(b) : std::max(magnitudeBound(a), magnitudeBound(b));
  if (bound <= kExact) return nullptr;
  if (node.is(op::Mul)) return exactProduct(a, b, build);
  if (node.is(op::Neg)) return build.sub(0, a);
  if (node.is(op::Abs)) return build.select(build.less(a, 0), build.sub(0, a), a);
  return build.select(node.is(op::Max) ? build.greater(a, b) : build.less(a, b), a, b);
}

// When the runtime has to broadcast both operands it gives them the result's type, and so compares floats as integers.
Value* comparedInFull(const Node& node, Builder& build) {
  const Type& result = node.result()->type;
  const auto needsNoCopy = [&](const Value* operand) {
    return operand->type.count() == 1 || sameShape(operand->type, result) || operand->producedBy(mnn_op::BroadcastTo);
  };
  if (std::ranges::any_of(node.operands(), needsNoCopy)) return nullptr;
  const Values operands{node.operand(0), build.shapeOf(node.operand(1))};
  Value* full = build.createTyped(mnn_op::BroadcastTo, operands, {}, {result.withElement(Element::F32)}).result();
  return build.binary(*node.op, full, node.operand(1));
}

// Processors differ in what they make of a distance outside 0 to 31. Here it shifts every bit out.
Value* shiftOfAnyDistance(const Node& node, Builder& build) {
  constexpr int64_t kFarthest = 31;
  Value* distance = node.operand(1);
  const auto isNear = [](int64_t bits) { return bits >= 0 && bits <= kFarthest; };
  const Node* masked = distance->producedBy(op::BitAnd);
  const std::optional<Ints> bounds = intsOf(masked != nullptr ? masked->operand(1) : distance);
  if (bounds && std::ranges::all_of(*bounds, isNear)) return nullptr;
  Value* near = build.binary(op::BitAnd, distance, kFarthest);
  Value* x = node.operand(0);
  const bool keepsSign = node.is(op::ShiftRight) && isSigned(x->type.element);
  Value* filling = keepsSign ? build.binary(op::ShiftRight, x, kFarthest) : build.scalar(x->type.element, 0);
  return build.select(build.equal(near, distance), build.binary(*node.op, x, near), filling);
}

// The runtime's kernel for this form approximates tanh in turn, and is off by 0.0002. (1 + tanh z) / 2 is sigmoid(2 z).
Value* geluBySigmoid(Value* x, Builder& build) {
  const double slope = std::sqrt(8 / std::numbers::pi);
  Value* factor = build.add(build.mul(build.mul(x, x), 0.044715 * slope), slope);
  return build.mul(x, build.unary(op::Sigmoid, build.mul(x, factor)));
}

Value* loweredArithmetic(const Node& node, Rewriter& build) {
  Value* a = node.operand(0);
  Value* b = node.operands().size() > 1 ? node.operand(1) : nullptr;
  const bool ofFloats = isFloat(a->type.element);
  if (node.is(op::Round)) return roundedToEven(a, build);
  if (node.is(op::GeluTanh) && !build.options().useGeluApproximation) return geluBySigmoid(a, build);
  if (node.is(op::PRelu)) return parametricRelu(node, build);
  if (isOneOf(node, {&op::ShiftLeft, &op::ShiftRight})) return shiftOfAnyDistance(node, build);
  if (node.is(op::Relu) && !ofFloats) return build.max(a, 0);
  if (node.is(op::FloorMod) && ofFloats) return floatFloorMod(a, b, build);
  if (node.is(op::Mod) && !ofFloats) return build.sub(a, build.mul(build.div(a, b), b));
  // The runtime's EQUAL compares the bits of floats.
  if (node.is(op::Equal) && ofFloats) return build.unary(op::Not, build.notEqual(a, b));
  if (ofFloats && isOneOf(node, {&op::Greater, &op::GreaterOrEqual, &op::NotEqual})) return comparedInFull(node, build);
  if (node.is(op::Cast) && node.result()->type.element == Element::Bool) return build.notEqual(a, 0);
  return ofFloats ? nullptr : exactForIntegers(node, build);
}

}  // namespace

bool lowerArithmetic(Node& node, Rewriter& rewriter) {
  if (!node.op->has(kElementwise)) return false;
  Value* replacement = loweredArithmetic(node, rewriter);
  return replacement != nullptr && rewriter.replace(node, replacement);
}

}  // namespace tomnn
