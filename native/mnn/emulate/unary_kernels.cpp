// The runtime's elementwise ops of one operand, with its ways at the ends of their ranges.
#include <algorithm>
#include <array>
#include <cmath>

#include "mnn/emulate/element_loops.hpp"

namespace tomnn::check {
namespace {

struct UnaryFunction {
  std::string_view name;
  const OpDef* op;
};

// Those that are as the neutral ops.
constexpr auto kUnary = std::to_array<UnaryFunction>({
    {"NEG", &op::Neg},
    {"FLOOR", &op::Floor},
    {"CEIL", &op::Ceil},
    {"SQRT", &op::Sqrt},
    {"RSQRT", &op::Rsqrt},
    {"LOG", &op::Log},
    {"SIN", &op::Sin},
    {"COS", &op::Cos},
    {"TAN", &op::Tan},
    {"ASIN", &op::Asin},
    {"ACOS", &op::Acos},
    {"ATAN", &op::Atan},
    {"RECIPROCAL", &op::Reciprocal},
    {"BNLL", &op::Softplus},
    {"ACOSH", &op::Acosh},
    {"SINH", &op::Sinh},
    {"ASINH", &op::Asinh},
    {"ATANH", &op::Atanh},
    {"COSH", &op::Cosh},
    {"ERF", &op::Erf},
    {"HARDSWISH", &op::HardSwish},
    {"GELU_STANDARD", &op::Gelu},
});

void requireFloats(const Value* x) { require(isFloat(x->type.element), "it takes only floats"); }

Value* sigmoid(Builder& build, Value* x) { return build.div(1, build.add(boundedExp(build, build.mul(x, -1)), 1)); }

Value* hyperbolicTangent(Builder& build, Value* x) {
  return mapped<float>(build, boundedExp(build, build.mul(x, -2)), [](float e) { return (1 - e) / (1 + e); });
}

// The tanh form, with seven terms of Lambert's continued fraction for the tanh.
float approximateGelu(float x) {
  const float inner = std::clamp(0.79788458F * (x + 0.044715F * x * x * x), -5.0F, 5.0F);
  float fraction = 13;
  for (int odd = 11; odd > 0; odd -= 2) fraction = static_cast<float>(odd) + inner * inner / fraction;
  return (std::clamp(inner / fraction, -1.0F, 1.0F) + 1) * x / 2;
}

template <class T>
T signOf(T x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}

Value* unaryOfIntegers(std::string_view name, OpCall& call) {
  Builder& build = call.build;
  Value* x = call.input();
  if (name == "NEG") return build.unary(op::Neg, x);
  if (name == "SQUARE") return build.mul(x, x);
  if (name == "SIGN") return build.unary(op::Sign, x);
  require(name == "ABS", "MNN's ", name, " takes only floats");
  return mapped<int32_t>(build, x, [](int32_t n) { return toInt32(std::abs(static_cast<float>(n))); });
}

Value* unaryOfFloats(std::string_view name, OpCall& call) {
  Builder& build = call.build;
  Value* x = call.input();
  const auto function = std::ranges::find(kUnary, name, &UnaryFunction::name);
  if (function != kUnary.end()) return build.unary(*function->op, x);
  if (name == "ABS") return rectified(build, x, -1);
  if (name == "SIGN") return mapped<float>(build, x, signOf<float>);
  if (name == "SQUARE") return build.mul(x, x);
  // Halves go away from zero.
  if (name == "ROUND") return mapped<float>(build, x, [](float real) { return std::round(real); });
  if (name == "LOG1P") return build.unary(op::Log, build.add(x, 1));
  if (name == "EXP") return boundedExp(build, x);
  if (name == "EXPM1") return build.sub(boundedExp(build, x), 1);
  if (name == "SIGMOID") return sigmoid(build, x);
  if (name == "TANH") return hyperbolicTangent(build, x);
  if (name == "SILU") return silu(build, x);
  if (name == "GELU") return mapped<float>(build, x, approximateGelu);
  if (name == "ERFC") return mapped<float>(build, x, [](float real) { return std::erfc(real); });
  call.refuse(name);
}

// The table has a result for each code from -127 to 127.
Value* lookedUp(const Ints& table, const CodeCall& codes, OpCall& call) {
  require(table.size() >= 255, "its table of codes is too short");
  return mapped<float>(call.build, call.input(), [&](float real) {
    const int32_t place = std::clamp(toInt32(codes.operand.codeOf(real) + 127), 0, 254);
    return codes.result.realOf(static_cast<float>(table[place]));
  });
}

Values unary(OpCall& call) {
  const Record& table = call.parameter("UnaryOp");
  if (call.codes && table.has("tableInt8")) return {lookedUp(table.ints("tableInt8"), *call.codes, call)};
  const std::string_view name = table.member("opType");
  return {isFloat(call.tensor(0)->element()) ? unaryOfFloats(name, call) : unaryOfIntegers(name, call)};
}

Values cast(OpCall& call) {
  const Record& table = call.parameter("CastParam");
  Builder& build = call.build;
  Value* x = call.input();
  // It tests the bits, so -0.0 is true.
  if (table.member("dstT") == "DT_BOOL" && sizeOf(x->type.element) > 1)
    return {mapped<int32_t>(build, x, [](int32_t bits) { return bits != 0 ? 1 : 0; })};
  const Element element = elementIn(table, "dstT");
  if (isFloat(x->type.element) && !isFloat(element)) x = mapped<float>(build, x, toInt32);
  return {build.cast(x, element)};
}

Values relu(OpCall& call) {
  const Record* table = call.find("Relu");
  return {rectified(call.build, call.input(), table != nullptr ? table->real("slope") : 0)};
}

// NaN becomes the upper bound.
Values clip(OpCall& call) {
  const Record* table = call.find("Relu6");
  const float low = table != nullptr ? table->real("minValue") : 0;
  const float high = table != nullptr ? table->real("maxValue") : 6;
  requireFloats(call.input());
  return {mapped<float>(call.build, call.input(), [=](float real) { return std::max(std::min(high, real), low); })};
}

Values elu(OpCall& call) {
  Builder& build = call.build;
  Value* x = call.input();
  Value* negative = build.mul(build.sub(boundedExp(build, x), 1), call.parameter("ELU").real("alpha"));
  return {build.select(build.greater(x, 0), x, negative)};
}

constexpr auto kUnaryKernels = std::to_array<Kernel>({
    {"UnaryOp", unary},
    {"Cast", cast},
    {"ReLU", relu},
    {"ReLU6", clip},
    {"ELU", elu},
    {"Sigmoid", [](OpCall& call) { return Values{sigmoid(call.build, call.input())}; }},
    {"TanH", [](OpCall& call) { return Values{hyperbolicTangent(call.build, call.input())}; }},
});

}  // namespace

Value* boundedExp(Builder& build, Value* x) {
  constexpr float kBound = 87;
  requireFloats(x);
  const auto bounded = [](float real) { return real > -kBound ? (real < kBound ? real : +kBound) : -kBound; };
  return build.unary(op::Exp, mapped<float>(build, x, bounded));
}

Value* silu(Builder& build, Value* x) { return build.div(x, build.add(boundedExp(build, build.mul(x, -1)), 1)); }

Value* rectified(Builder& build, Value* x, float slope) {
  requireFloats(x);
  return mapped<float>(build, x, [=](float real) { return real >= 0 ? real : real < 0 ? real * slope + 0.0F : 0; });
}

std::span<const Kernel> unaryKernels() { return kUnaryKernels; }

}  // namespace tomnn::check
