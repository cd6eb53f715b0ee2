// Elementwise ops whose GPU kernels are wrong for some operands are spelt with ops that are right everywhere. It runs
// after LowerArithmetic, which makes such ops, so it builds only what that pass would leave as it is.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "mnn/lower/analysis/extreme_values.hpp"
#include "mnn/lower/exact_integers.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/analysis/integer_sizes.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr float kRsqrtFloor = 1e-6F;
constexpr float kLogAndDivisorFloor = 1e-7F;
constexpr double kWholeInFloats = 0x1p24;

bool survivesPrinting(float bound) {
  return std::abs(bound) < 1e30F && std::abs(std::round(bound * 1e6) / 1e6 - bound) <= 1e-6 * std::abs(bound);
}

Value* clipWithoutPrinting(const Node& node, Builder& build) {
  const float low = node.get(attr::min);
  const float high = node.get(attr::max);
  if (survivesPrinting(low) && survivesPrinting(high)) return nullptr;
  Value* raised = low == -HUGE_VALF ? node.operand(0) : build.max(node.operand(0), low);
  return high == HUGE_VALF ? raised : build.min(raised, high);
}

// What the graph itself keeps the operand of a root or a logarithm above, as with an epsilon; 0 if nothing.
float floorOf(const Value* x) {
  const Node* node = x->producer();
  if (node == nullptr) return 0;
  if (node->is(op::Clip)) return node->get(attr::min);
  // The terms of a softmax, of which the largest is 1.
  if (const Node* power = node->is(op::ReduceSum) ? node->operand(0)->producedBy(op::Exp) : nullptr)
    return power->operand(0)->producedBy(op::Sub) != nullptr ? 1 : 0;
  if (!isOneOf(*node, {&op::Add, &op::Max})) return 0;
  return numberOf(node->operand(1)).value_or(numberOf(node->operand(0)).value_or(0));
}

// A fourth root lifts everything from 1e-28 on above the kernel's floor. It also rounds, so larger numbers do without:
// T5 takes the whole part of a quotient of logarithms.
Value* logOfRoot(Value* x, Builder& build) {
  Value* lifted = build.mul(build.unary(op::Log, build.unary(op::Sqrt, build.unary(op::Sqrt, x))), 4);
  Value* plain = build.unary(op::Log, build.max(x, kLogAndDivisorFloor));
  return build.select(build.greater(x, kLogAndDivisorFloor), plain, lifted);
}

// Empty unless the value is a constant that is small enough to read.
std::optional<Floats> knownElementsOf(const Value* x) {
  constexpr int64_t kMostRead = 1 << 16;
  const ConstantPtr constant = x->constant();
  if (!constant || constant->count() > kMostRead) return std::nullopt;
  return toFloats(*constant);
}

Value* quotientByTinyConstant(const Node& node, Builder& build) {
  const std::optional<Floats> divisors = knownElementsOf(node.operand(1));
  const auto isTiny = [](float divisor) { return std::isnormal(divisor) && std::abs(divisor) < kLogAndDivisorFloor; };
  if (!divisors || std::ranges::none_of(*divisors, isTiny)) return nullptr;
  return build.mul(node.operand(0), build.unary(op::Reciprocal, node.operand(1)));
}

Value* powerOfMagnitude(Value* base, Value* exponent, Builder& build) {
  const std::optional<float> known = numberOf(exponent);
  if (isNonNegative(base) || (known && *known != std::floor(*known))) return nullptr;
  Value* magnitude = build.binary(op::Pow, build.max(base, build.unary(op::Neg, base)), exponent);
  if (known && std::fmod(*known, 2) == 0) return magnitude;
  Value* parity = build.sub(exponent, build.mul(build.unary(op::Floor, build.mul(exponent, 0.5F)), 2));
  Value* sign = build.select(build.notEqual(build.unary(op::Floor, exponent), exponent),
                             std::numeric_limits<float>::quiet_NaN(), build.sub(1, build.mul(parity, 2)));
  return build.mul(magnitude, build.select(build.less(base, 0), sign, 1));
}

bool mayHoldZero(const Value* x) {
  const std::optional<Floats> elements = knownElementsOf(x);
  return !elements || std::ranges::count(*elements, 0.0F) > 0;
}

Value* definedPower(Value* base, Value* exponent, Builder& build) {
  Value* power = powerOfMagnitude(base, exponent, build);
  if (!mayHoldZero(base) || !mayHoldZero(exponent)) return power;
  return build.select(build.notEqual(exponent, 0), power != nullptr ? power : build.binary(op::Pow, base, exponent), 1);
}

Value* remainderOfMagnitudes(Value* a, Value* b, Builder& build) {
  const auto magnitude = [&](Value* x) { return build.max(x, build.unary(op::Neg, x)); };
  return build.mul(build.binary(op::Mod, magnitude(a), magnitude(b)), build.unary(op::Sign, a));
}

Value* angleOfNegatives(Value* y, Value* x, Builder& build) {
  Value* angle = build.binary(op::Atan2, y, x);
  return build.select(build.notEqual(angle, 0), angle,
                      build.mul(build.cast(build.less(x, 0), Element::F32), std::numbers::pi_v<float>));
}

Value* guardedForFloats(const Node& node, const Target& target, Builder& build) {
  Value* a = node.operand(0);
  Value* b = node.operands().back();
  if (node.is(op::Clip) && target.suffers(fault::kPrintedClipBounds)) return clipWithoutPrinting(node, build);
  if (node.is(op::Rsqrt) && target.suffers(fault::kFlooredRsqrt) && floorOf(a) < kRsqrtFloor)
    return build.unary(op::Reciprocal, build.unary(op::Sqrt, a));
  if (node.is(op::Log) && target.suffers(fault::kFlooredLogAndDivisor) && floorOf(a) < kLogAndDivisorFloor)
    return logOfRoot(a, build);
  if (node.is(op::Div) && target.suffers(fault::kFlooredLogAndDivisor)) return quotientByTinyConstant(node, build);
  if (node.is(op::Pow) && target.suffers(fault::kPowOfNegatives)) return definedPower(a, b, build);
  if (node.is(op::Mod) && target.suffers(fault::kFlooredMod)) return remainderOfMagnitudes(a, b, build);
  return node.is(op::Atan2) && target.suffers(fault::kAngleOfNegatives) ? angleOfNegatives(a, b, build) : nullptr;
}

// For a graph that tests its values for NaN or infinity: those that the kernels turn into numbers.
Value* keepingNonNumbers(const Node& node, const Target& target, Builder& build) {
  Value* a = node.operand(0);
  Value* b = node.operands().back();
  if (node.is(op::Div) && !b->constant() && target.suffers(fault::kDivisionByZero)) {
    Value* isOrdinary = build.greater(build.unary(op::Abs, b), kLogAndDivisorFloor);
    return build.select(isOrdinary, build.div(a, b), build.mul(a, build.unary(op::Reciprocal, b)));
  }
  if (!node.is(op::Log) || !target.suffers(fault::kFlooredLogAndDivisor)) return nullptr;
  // Adding 0 takes the sign off -0.
  Value* undefined = build.unary(op::Neg, build.unary(op::Reciprocal, build.add(build.unary(op::Sqrt, a), 0)));
  return build.select(build.greater(a, 0), logOfRoot(a, build), undefined);
}

Value* selectionByBits(Value* condition, Value* a, Value* b, Builder& build) {
  const Element element = a->type.element;
  if (element == Element::Bool) {
    return build.binary(op::Or, build.binary(op::And, condition, a),
                        build.binary(op::And, build.unary(op::Not, condition), b));
  }
  Value* mask = build.sub(0, build.cast(condition, element));
  if (b->type.shape == Dims{} && isFilledWith(b, 0)) return build.binary(op::BitAnd, a, mask);
  return build.binary(op::BitXor, build.binary(op::BitAnd, build.binary(op::BitXor, a, b), mask), b);
}

// By halves of 16 bits, which floats hold. The low ones settle a tie of the high ones.
Value* comparisonByHalves(const OpDef& comparison, Value* a, Value* b, Builder& build) {
  const auto high = [&](Value* x) { return build.binary(op::ShiftRight, x, 16); };
  const auto low = [&](Value* x) { return build.binary(op::BitAnd, x, 0xFFFF); };
  Value* lowA = low(a);
  Value* carry = build.cast(build.binary(comparison, lowA, low(b)), a->type.element);
  Value* highA = build.add(high(a), carry);
  return build.greater(highA, high(b));
}

// Null unless the graph's constants take the operands past what floats hold.
Value* withoutFloats(const Node& node, const std::vector<Magnitude>& magnitudes, Builder& build) {
  Value* a = node.operand(0);
  Value* b = node.operands().back();
  if (std::max(a->id(), b->id()) >= magnitudes.size() || sizeOf(a->type.element) < 4 || !isSigned(a->type.element))
    return nullptr;
  const Magnitude first = magnitudes[a->id()];
  const Magnitude second = magnitudes[b->id()];
  if (std::max(first.everyday, second.everyday) <= kWholeInFloats) return nullptr;
  if (node.is(op::Add)) return reducedPair(op::ReduceSum, a, b, build);
  if (node.is(op::Sub)) {
    Value* negated = reducedPair(op::ReduceProd, b, build.scalar(b->type.element, -1), build);
    return reducedPair(op::ReduceSum, a, negated, build);
  }
  if (node.is(op::Div) && first.everyday > kWholeInFloats && !a->constant()) {
    build.remark(Severity::Note, Code::RuntimeLimit,
                 "OpenCL divides integers as floats, so there this quotient is exact only up to a dividend of 2^24.");
  }
  if (std::min(first.most, second.most) <= kWholeInFloats) return nullptr;
  if (isOneOf(node, {&op::Equal, &op::NotEqual})) return build.binary(*node.op, build.binary(op::BitXor, a, b), 0);
  return isOneOf(node, {&op::Greater, &op::GreaterOrEqual}) ? comparisonByHalves(*node.op, a, b, build) : nullptr;
}

}  // namespace

int64_t guardGpuArithmetic(Rewriter& rewriter) {
  const Target target = targetOf(rewriter.options());
  const std::vector<Node*> nodes = rewriter.nodes();
  std::vector<Magnitude> magnitudes;
  if (target.suffers(fault::kIntegersThroughFloats)) magnitudes = findMagnitudes(rewriter.graph(), nodes);
  const std::vector<Extremes> extremes = findExtremes(rewriter.graph(), nodes);
  int64_t guarded = 0;
  for (Node* node : nodes) {
    if (node->parent() == nullptr || !node->op->has(kElementwise)) continue;
    rewriter.at(*node);
    Value* replacement = nullptr;
    if (isFloat(node->operands().back()->type.element)) {
      if (extremes[node->result()->id()].nan) replacement = keepingNonNumbers(*node, target, rewriter);
      if (replacement == nullptr) replacement = guardedForFloats(*node, target, rewriter);
    } else if (!node->is(op::Select)) {
      replacement = withoutFloats(*node, magnitudes, rewriter);
    } else if (target.suffers(fault::kIntegerSelect)) {
      replacement = selectionByBits(node->operand(0), node->operand(1), node->operand(2), rewriter);
    }
    if (replacement == nullptr) continue;
    if (!magnitudes.empty()) {
      magnitudes.resize(rewriter.graph().valueIdLimit());
      magnitudes[replacement->id()] = magnitudes[node->result()->id()];
    }
    guarded += rewriter.replace(*node, replacement) ? 1 : 0;
  }
  return guarded;
}

}  // namespace tomnn
