// Elementwise arithmetic, comparisons and logic.
#include <cmath>
#include <numbers>

#include "import/torch/aten/table.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/builders/scans.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

bool isBool(const Value* x) { return x->type.element == Element::Bool; }
Value* asNumber(Builder& build, Value* x) { return isBool(x) ? build.cast(x, Element::I32) : x; }

template <const OpDef& op>
Value* importUnary(AtenCall& call, Builder& build) {
  return build.unary(op, call.tensor(0));
}

template <const OpDef& op>
Value* importRounding(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  return isFloat(x->type.element) ? build.unary(op, x) : x;
}

Value* truncate(Builder& build, Value* x) {
  if (!isFloat(x->type.element)) return x;
  return build.select(build.less(x, 0), build.unary(op::Ceil, x), build.unary(op::Floor, x));
}

Value* importTrunc(AtenCall& call, Builder& build) { return truncate(build, call.tensor(0)); }
Value* importFrac(AtenCall& call, Builder& build) { return build.sub(call.tensor(0), importTrunc(call, build)); }
Value* importSquare(AtenCall& call, Builder& build) { return build.mul(call.tensor(0), call.tensor(0)); }
Value* importLog2(AtenCall& call, Builder& build) {
  return build.mul(build.unary(op::Log, call.floats(0)), std::numbers::log2e);
}
Value* importLog10(AtenCall& call, Builder& build) {
  return build.mul(build.unary(op::Log, call.floats(0)), std::numbers::log10e);
}
Value* importExp2(AtenCall& call, Builder& build) {
  return build.unary(op::Exp, build.mul(call.floats(0), std::numbers::ln2));
}

Value* importNanToNum(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  Value* y = build.select(build.greater(x, kLargestFloat), call.real(2, kLargestFloat), x);
  y = build.select(build.less(x, -kLargestFloat), call.real(3, -kLargestFloat), y);
  return build.select(compose::isNan(build, call.floats(0)), call.real(1, 0), y);
}

Value* scaled(AtenCall& call, Builder& build, Value* x, const Object& factor) {
  if (factor.is(Kind::None) || (factor.isKnownNumber() && factor.real == 1)) return x;
  return build.mul(x, build.cast(call.tensors.read(factor), x->type.element));
}

// The factor is named in some overloads only.
Object alphaOf(AtenCall& call) { return call.has(2) ? call.at(2) : call.keyword("alpha"); }

Value* importAdd(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  return isBool(x[0]) ? build.binary(op::Or, x[0], x[1]) : build.add(x[0], scaled(call, build, x[1], alphaOf(call)));
}

template <size_t first>
Value* importSub(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {first, 1 - first});
  return build.sub(x[0], scaled(call, build, x[1], alphaOf(call)));
}

template <const OpDef& onNumbers, const OpDef& onBooleans>
Value* importBinary(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  return build.binary(isBool(x[0]) ? onBooleans : onNumbers, x[0], x[1]);
}

Value* importFloorDivide(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  return compose::floorDivide(build, x[0], x[1]);
}

Value* importTrueDivide(AtenCall& call, Builder& build) { return build.div(call.floats(0), call.floats(1)); }

Value* importDiv(AtenCall& call, Builder& build) {
  const std::string_view mode = call.keyword("rounding_mode").text;
  if (mode == "floor") return importFloorDivide(call, build);
  const Values x = promotedOperands(call, {0, 1});
  if (mode == "trunc") return truncate(build, build.div(x[0], x[1]));
  require(mode.empty(), "the rounding mode '", mode, "' is not known");
  // Up to PyTorch 1.5, dividing integer tensors gave integers.
  if (call.version < 4 && call.peek(0).is(Kind::Tensor)) return build.div(x[0], x[1]);
  return build.div(build.cast(x[0], Element::F32), build.cast(x[1], Element::F32));
}

Value* importPow(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  const Object exponent = call.at(1);
  const bool isInteger = !isFloat(x[0]->type.element) && (call.peek(0).is(Kind::Tensor) || exponent.is(Kind::Tensor));
  if (!isInteger) return build.binary(op::Pow, call.floats(0), call.floats(1));
  const Ints known = compose::knownInts(x[1]).value_or(Ints{});
  if (known.size() != 1 || x[1]->type.rank() != 0 || known[0] < 1 || known[0] > 31) {
    Value* power = build.binary(op::Pow, call.floats(0), call.floats(1));
    return build.cast(build.unary(op::Round, power), x[0]->type.element);
  }
  Value* power = x[0];
  for (int64_t i = 1; i < known[0]; ++i) power = build.mul(power, x[0]);
  return power;
}

template <const OpDef& op, size_t first = 0>
Value* importComparison(AtenCall& call, Builder& build) {
  // A number that a narrow integer cannot hold must not wrap.
  Values x = promotedOperands(call, {first, 1 - first});
  if (sizeOf(x[0]->type.element) < 4) {
    x = {build.cast(call.tensor(first), Element::I32), build.cast(call.tensor(1 - first), Element::I32)};
  }
  return build.binary(op, x[0], x[1]);
}

template <const OpDef& op>
Value* importLogical(AtenCall& call, Builder& build) {
  return build.binary(op, build.cast(call.tensor(0), Element::Bool), build.cast(call.tensor(1), Element::Bool));
}

Value* importLogicalNot(AtenCall& call, Builder& build) {
  return build.unary(op::Not, build.cast(call.tensor(0), Element::Bool));
}

Value* importBitwiseNot(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  if (isFloat(x->type.element)) x = call.mask(0);
  return isBool(x) ? build.unary(op::Not, x) : build.sub(x->type.element == Element::U8 ? 255 : -1, x);
}

Value* bounded(AtenCall& call, Builder& build, const Object& low, const Object& high) {
  Objects given{call.at(0), low, high};
  std::erase(given, Object::none());
  const Element element = promoted(call, given);
  const auto read = [&](const Object& x) { return build.cast(call.tensors.read(x), element); };
  Value* x = read(call.at(0));
  if (given.size() == 3) return build.clamp(x, read(low), read(high));
  return low.is(Kind::None) ? build.min(x, read(high)) : build.max(x, read(low));
}

Value* importClamp(AtenCall& call, Builder& build) { return bounded(call, build, call.at(1), call.at(2)); }

Object importWhere(AtenCall& call, Builder& build) {
  if (call.size() == 1) return call.apply("nonzero_numpy", {call.at(0)});
  const Values x = promotedOperands(call, {1, 2});
  Value* y = build.select(call.mask(0), x[0], x[1]);
  return call.peek(0).isNumber() ? Object::ofNumber(y) : call.result(y);
}

Value* importMaskedFill(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  return build.select(call.mask(1), build.cast(call.tensor(2), x->type.element), x);
}

template <const OpDef& op>
Value* importAddCombined(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1, 2});
  return build.add(x[0], scaled(call, build, build.binary(op, x[1], x[2]), call.keyword("value")));
}

Value* importLerp(AtenCall& call, Builder& build) {
  return build.add(call.floats(0), build.mul(build.sub(call.floats(1), call.floats(0)), call.floats(2)));
}

Value* importSign(AtenCall& call, Builder& build) { return build.unary(op::Sign, asNumber(build, call.tensor(0))); }

Value* importRound(AtenCall& call, Builder& build) {
  const Object decimals = call.keyword("decimals");
  if (decimals.integer == 0 || !isFloat(call.tensor(0)->type.element)) return importRounding<op::Round>(call, build);
  const double factor = std::pow(10.0, decimals.real);
  return build.div(build.unary(op::Round, build.mul(call.tensor(0), factor)), factor);
}

template <const OpDef& op>
Value* importShift(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  return compose::shift<op>(build, x[0], x[1]);
}

Value* importAngleUnit(AtenCall& call, Builder& build) {
  return build.mul(call.floats(0), call.name == "deg2rad" ? std::numbers::pi / 180 : 180 / std::numbers::pi);
}

Value* importLogit(AtenCall& call, Builder& build) {
  Value* x = call.has(1) ? build.clamp(call.floats(0), call.real(1), 1 - call.real(1)) : call.floats(0);
  return build.unary(op::Log, build.div(x, build.sub(1, x)));
}

Value* hypotenuse(Builder& build, Value* a, Value* b) {
  Value* square = build.mul(a, a);
  return build.unary(op::Sqrt, build.add(square, build.mul(b, b)));
}

Value* timesLog(Builder& build, Value* a, Value* b) {
  return build.mul(a, build.unary(op::Log, build.select(build.notEqual(a, 0), b, 1)));
}

Value* sinc(Builder& build, Value* x) {
  Value* isAway = build.notEqual(x, 0);
  Value* angle = build.mul(build.select(isAway, x, 1), std::numbers::pi);
  return build.select(isAway, build.div(build.unary(op::Sin, angle), angle), 1);
}

Value* importHeaviside(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  Value* step = build.cast(build.greater(x[0], 0), x[0]->type.element);
  return build.select(build.notEqual(x[0], 0), step, x[1]);
}

// They prefer a number to NaN.
Value* importNumberExtreme(AtenCall& call, Builder& build) {
  const Values x = promotedOperands(call, {0, 1});
  Value* a = build.select(compose::isNan(build, x[0]), x[1], x[0]);
  return build.binary(call.name == "fmax" ? op::Max : op::Min, a,
                      build.select(compose::isNan(build, x[1]), x[0], x[1]));
}

Value* importIsClose(AtenCall& call, Builder& build) {
  if (call.flag(4)) AtenCall::refuse("equal_nan");
  Value* gap = build.unary(op::Abs, build.sub(call.floats(0), call.floats(1)));
  Value* room = build.add(build.mul(build.unary(op::Abs, call.floats(1)), call.real(2, 1e-5F)), call.real(3, 1e-8F));
  Value* isNear = build.binary(op::And, build.lessOrEqual(gap, room), compose::isFinite(build, gap));
  return build.binary(op::Or, isNear, build.equal(call.floats(0), call.floats(1)));
}

Value* importAddRelu(AtenCall& call, Builder& build) { return build.unary(op::Relu, importAdd(call, build)); }

}  // namespace

OpRows arithmeticOps() {
  return {
      {"abs absolute", importUnary<op::Abs>},
      {"neg negative _neg_view", importUnary<op::Neg>},
      {"sign sgn", importSign},
      {"floor", importRounding<op::Floor>},
      {"ceil", importRounding<op::Ceil>},
      {"round", importRound},
      {"trunc fix", importTrunc},
      {"frac", importFrac},
      {"square", importSquare},
      {"sqrt", op::Sqrt},
      {"rsqrt", op::Rsqrt},
      {"reciprocal", op::Reciprocal},
      {"exp", op::Exp},
      {"exp2", importExp2},
      {"expm1 special_expm1", compose::expm1},
      {"log", op::Log},
      {"log2", importLog2},
      {"log10", importLog10},
      {"log1p", compose::log1p},
      {"sin", op::Sin},
      {"cos", op::Cos},
      {"tan", op::Tan},
      {"asin arcsin", op::Asin},
      {"acos arccos", op::Acos},
      {"atan arctan", op::Atan},
      {"sinh", op::Sinh},
      {"cosh", op::Cosh},
      {"tanh", op::Tanh},
      {"asinh", op::Asinh},
      {"acosh", op::Acosh},
      {"atanh", op::Atanh},
      {"erf special_erf", op::Erf},
      {"erfc", compose::erfc},
      {"isnan", compose::isNan},
      {"isinf", compose::isInf},
      {"isfinite", compose::isFinite},
      {"nan_to_num", importNanToNum},
      {"add", importAdd},
      {"sub subtract", importSub<0>},
      {"rsub", importSub<1>},
      {"mul multiply", importBinary<op::Mul, op::And>},
      {"div divide", importDiv},
      {"true_divide", importTrueDivide},
      {"floor_divide floordiv", importFloorDivide},
      {"remainder", importBinary<op::FloorMod, op::FloorMod>},
      {"fmod", importBinary<op::Mod, op::Mod>},
      {"pow", importPow},
      {"atan2 arctan2", op::Atan2},
      {"minimum clamp_max", importBinary<op::Min, op::And>},
      {"maximum clamp_min", importBinary<op::Max, op::Or>},
      {"clamp clip", importClamp},
      {"eq", importComparison<op::Equal>},
      {"ne not_equal", importComparison<op::NotEqual>},
      {"gt greater", importComparison<op::Greater>},
      {"ge greater_equal", importComparison<op::GreaterOrEqual>},
      {"lt less", importComparison<op::Greater, 1>},
      {"le less_equal", importComparison<op::GreaterOrEqual, 1>},
      {"logical_and", importLogical<op::And>},
      {"logical_or", importLogical<op::Or>},
      {"logical_xor", importLogical<op::Xor>},
      {"logical_not", importLogicalNot},
      {"bitwise_and __and__", importBinary<op::BitAnd, op::And>},
      {"bitwise_or __or__", importBinary<op::BitOr, op::Or>},
      {"bitwise_xor __xor__", importBinary<op::BitXor, op::Xor>},
      {"bitwise_not", importBitwiseNot},
      {"where", importWhere},
      {"masked_fill", importMaskedFill},
      {"addcmul", importAddCombined<op::Mul>},
      {"addcdiv", importAddCombined<op::Div>},
      {"lerp", importLerp},
      {"__lshift__ bitwise_left_shift", importShift<op::ShiftLeft>},
      {"__rshift__ bitwise_right_shift", importShift<op::ShiftRight>},
      {"deg2rad rad2deg", importAngleUnit},
      {"logit", importLogit},
      {"logaddexp", compose::logAddExp},
      {"hypot", hypotenuse},
      {"xlogy", timesLog},
      {"sinc", sinc},
      {"heaviside", importHeaviside},
      {"fmax fmin", importNumberExtreme},
      {"isclose", importIsClose},
      {"_add_relu", importAddRelu},
  };
}

}  // namespace tomnn::torch
