// Elementwise ops of one operand.
#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

using kernels::Binary;
using kernels::Unary;

constexpr uint8_t kTraits = kElementwise | kLazy;

int64_t applyToInteger(Unary function, int64_t x) {
  const auto negated = static_cast<int64_t>(0 - static_cast<uint64_t>(x));
  switch (function) {
    case Unary::Abs: return x < 0 ? negated : x;
    case Unary::Neg: return negated;
    case Unary::Sign: return std::clamp<int64_t>(x, -1, 1);
    default: return std::max<int64_t>(x, 0);
  }
}

Constants evaluateUnary(Unary function, const ConstantPtr& x) {
  if (isFloat(x->element())) return {recipe::unary(function, x)};
  Ints values = toInts(*x);
  for (int64_t& value : values) value = applyToInteger(function, value);
  return {intConstant(x->element(), x->dims(), values)};
}

template <Unary function>
constexpr OpDef define(std::string_view name, Types (*infer)(const Call&) = inferLikeFloatOperand) {
  return {name,   1, 1, infer, [](const Call& call, const Types&) { return evaluateUnary(function, call.constant(0)); },
          kTraits};
}

Types inferNeg(const Call& call) {
  Type type = call.type(0);
  if (type.contents && sizeOf(type.element) >= 4 && isSigned(type.element) && !toNumbers(*type.contents)) {
    for (Dim& entry : *type.contents) entry = entry * -1;
    return {type};
  }
  return inferLikeOperand(call);
}

Types inferCast(const Call& call) {
  const Type& from = call.type(0);
  Type type = from.withElement(elementNamed(call.get(attr::to)));
  const bool isWide = type.element == Element::I64 || type.element == Element::I32;
  if (isWide && from.contents && !toNumbers(*from.contents)) type.contents = from.contents;
  return {type};
}

ConstantPtr withScalar(Binary function, const ConstantPtr& x, float number) {
  return recipe::binary(function, x, recipe::filled({}, number));
}

Constants evaluateLeakyRelu(const Call& call, const Types& /*results*/) {
  return {withScalar(Binary::PRelu, call.constant(0), call.get(attr::alpha))};
}

Constants evaluateClip(const Call& call, const Types& /*results*/) {
  const ConstantPtr raised = withScalar(Binary::Max, call.constant(0), call.get(attr::min));
  return {withScalar(Binary::Min, raised, call.get(attr::max))};
}

Types inferNot(const Call& call) {
  require(call.type(0).element == Element::Bool, "Not takes booleans");
  return inferLikeOperand(call);
}

Constants evaluateNot(const Call& call, const Types& /*results*/) {
  Ints values = toInts(*call.constant(0));
  for (int64_t& value : values) value = value == 0 ? 1 : 0;
  return {intConstant(Element::Bool, call.constant(0)->dims(), values)};
}

Constants evaluateCast(const Call& call, const Types& results) {
  return {recipe::cast(call.constant(0), results[0].element)};
}

Types inferIdentity(const Call& call) { return {call.type(0)}; }
Constants evaluateIdentity(const Call& call, const Types& /*results*/) { return {call.constant(0)}; }

}  // namespace

const OpDef Abs = define<Unary::Abs>("Abs", inferLikeOperand);
const OpDef Neg = define<Unary::Neg>("Neg", inferNeg);
const OpDef Sign = define<Unary::Sign>("Sign", inferLikeOperand);
const OpDef Relu = define<Unary::Relu>("Relu", inferLikeOperand);
const OpDef Floor = define<Unary::Floor>("Floor");
const OpDef Ceil = define<Unary::Ceil>("Ceil");
const OpDef Round = define<Unary::Round>("Round");
const OpDef Sqrt = define<Unary::Sqrt>("Sqrt");
const OpDef Rsqrt = define<Unary::Rsqrt>("Rsqrt");
const OpDef Reciprocal = define<Unary::Reciprocal>("Reciprocal");
const OpDef Exp = define<Unary::Exp>("Exp");
const OpDef Log = define<Unary::Log>("Log");
const OpDef Sin = define<Unary::Sin>("Sin");
const OpDef Cos = define<Unary::Cos>("Cos");
const OpDef Tan = define<Unary::Tan>("Tan");
const OpDef Asin = define<Unary::Asin>("Asin");
const OpDef Acos = define<Unary::Acos>("Acos");
const OpDef Atan = define<Unary::Atan>("Atan");
const OpDef Sinh = define<Unary::Sinh>("Sinh");
const OpDef Cosh = define<Unary::Cosh>("Cosh");
const OpDef Tanh = define<Unary::Tanh>("Tanh");
const OpDef Asinh = define<Unary::Asinh>("Asinh");
const OpDef Acosh = define<Unary::Acosh>("Acosh");
const OpDef Atanh = define<Unary::Atanh>("Atanh");
const OpDef Erf = define<Unary::Erf>("Erf");
const OpDef Sigmoid = define<Unary::Sigmoid>("Sigmoid");
const OpDef Softplus = define<Unary::Softplus>("Softplus");
const OpDef Gelu = define<Unary::Gelu>("Gelu");
const OpDef GeluTanh = define<Unary::GeluTanh>("GeluTanh");
const OpDef Silu = define<Unary::Silu>("Silu");
const OpDef HardSwish = define<Unary::HardSwish>("HardSwish");
const OpDef LeakyRelu{"LeakyRelu", 1, 1, inferLikeFloatOperand, evaluateLeakyRelu, kTraits, takes<attr::alpha>};
const OpDef Clip{"Clip", 1, 1, inferLikeFloatOperand, evaluateClip, kTraits, takes<attr::min, attr::max>};
const OpDef Not{"Not", 1, 1, inferNot, evaluateNot, kElementwise};
const OpDef Cast{"Cast", 1, 1, inferCast, evaluateCast, kTraits, takes<attr::to>};
const OpDef Identity{"Identity", 1, 1, inferIdentity, evaluateIdentity, kTraits};
const OpDef Dropout{"Dropout", 1, 1, inferIdentity, evaluateIdentity, kTraits, takes<attr::ratio>};

}  // namespace tomnn::op
