// Elementwise mathematics, comparisons and logic.

#include "ops/builders/arithmetic.hpp"
#include "import/onnx/graph_importer.hpp"
#include "import/onnx/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

// Before opset 7, `axis` said where the second operand's axes begin among the first's.
Value* secondOperand(OnnxNode& node, Builder& build) {
  Value* b = node.input(1);
  if (node.opset() >= 7) return b;
  const bool broadcasts = node.flag("broadcast");
  if (!node.has("axis")) return b;
  const int64_t axis = node.integer("axis");
  if (!broadcasts || b->type.rank() == 0) return b;
  const int64_t rank = node.input(0)->type.rank();
  return build.unsqueeze(b, compose::axisRange(b->type.rank(), rank - checkedAxis(axis, rank)));
}

Value* computed(OnnxNode& node, Builder& build, const OpDef& op, const Values& operands) {
  const bool inDoubles = node.inputType(0) == DataType::Double;
  return inDoubles ? node.state().importer.doubles.apply(op, operands) : build.apply(op, operands);
}

template <const OpDef& op>
Value* importRounding(OnnxNode& node, Builder& build) {
  return computed(node, build, op, {node.input(0)});
}

template <const OpDef& op>
Value* importBinary(OnnxNode& node, Builder& build) {
  return computed(node, build, op, {node.input(0), secondOperand(node, build)});
}

template <const OpDef& op>
Value* importSwapped(OnnxNode& node, Builder& build) {
  return computed(node, build, op, {secondOperand(node, build), node.input(0)});
}

template <const OpDef& op>
Value* importVariadic(OnnxNode& node, Builder& build) {
  Value* result = node.input(0);
  for (size_t i = 1; i < node.inputCount(); ++i) result = computed(node, build, op, {result, node.input(i)});
  return result;
}

Value* importMean(OnnxNode& node, Builder& build) {
  return build.div(importVariadic<op::Add>(node, build), node.inputCount());
}

Value* importMod(OnnxNode& node, Builder& build) {
  return build.binary(node.flag("fmod") ? op::Mod : op::FloorMod, node.input(0), node.input(1));
}

// By squaring, since floats would lose the digits of a large result.
Value* integerPower(Builder& build, Value* base, Value* exponent) {
  exponent = build.cast(exponent, Element::I64);
  // From 62 on, only the powers of -1, 0 and 1 fit, and for them only the exponent's parity counts.
  Value* rest = build.min(build.unary(op::Abs, exponent), build.add(build.binary(op::FloorMod, exponent, 2), 62));
  Value* result = build.scalar(base->type.element, 1);
  Value* square = base;
  for (int bit = 0; bit < 6; ++bit) {
    result = build.select(build.equal(build.binary(op::FloorMod, rest, 2), 1), build.mul(result, square), result);
    rest = build.div(rest, 2);
    if (compose::knownInts(rest) == Ints{0}) break;
    square = build.mul(square, square);
  }
  Value* vanishes = build.binary(op::And, build.less(exponent, 0), build.notEqual(build.unary(op::Abs, base), 1));
  return build.select(vanishes, 0, result);
}

Value* importPow(OnnxNode& node, Builder& build) {
  Value* base = node.input(0);
  Value* exponent = secondOperand(node, build);
  if (!isFloat(base->type.element) && !isFloat(exponent->type.element)) return integerPower(build, base, exponent);
  Value* power = build.binary(op::Pow, build.cast(base, Element::F32), build.cast(exponent, Element::F32));
  return build.cast(power, base->type.element);
}

Value* importErf(OnnxNode& node, Builder& build) {
  return build.cast(build.unary(op::Erf, build.cast(node.input(0), Element::F32)), node.input(0)->type.element);
}

Value* importBitShift(OnnxNode& node, Builder& build) {
  const std::string direction = node.text("direction");
  if (direction != "LEFT" && direction != "RIGHT") node.refuse("direction");
  return build.binary(direction == "LEFT" ? op::ShiftLeft : op::ShiftRight, node.input(0), node.input(1));
}

Value* importBitwiseNot(OnnxNode& node, Builder& build) { return build.binary(op::BitXor, node.input(0), -1); }

Value* importIsInf(OnnxNode& node, Builder& build) {
  Value* x = node.state().input(0).rounded(build);
  Value* found = node.flag("detect_positive", true) ? build.greater(x, kLargestFloat) : nullptr;
  if (!node.flag("detect_negative", true)) return found != nullptr ? found : build.less(x, x);
  Value* below = build.less(x, -kLargestFloat);
  return found != nullptr ? build.binary(op::Or, found, below) : below;
}

Value* importClip(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  if (node.opset() < 11) return build.clamp(x, node.real("min", -kFloatInfinity), node.real("max", kFloatInfinity));
  const auto isNumber = [&](size_t index) { return !node.hasInput(index) || node.isConstant(index); };
  if (isFloat(x->type.element) && isNumber(1) && isNumber(2)) {
    return build.clamp(x, node.hasInput(1) ? node.floatInput(1) : -kFloatInfinity,
                       node.hasInput(2) ? node.floatInput(2) : kFloatInfinity);
  }
  if (node.hasInput(1)) x = build.max(x, compose::toScalar(build, node.input(1)));
  return node.hasInput(2) ? build.min(x, compose::toScalar(build, node.input(2))) : x;
}

}  // namespace

OpRows arithmeticOps() {
  return {
      {"Abs", op::Abs},
      {"Neg", op::Neg},
      {"Sign", op::Sign, Since{9}},
      {"Floor", importRounding<op::Floor>},
      {"Ceil", importRounding<op::Ceil>},
      {"Round", importRounding<op::Round>, Since{11}},
      {"Sqrt", op::Sqrt},
      {"Reciprocal", op::Reciprocal},
      {"Exp", op::Exp},
      {"Log", op::Log},
      {"Sin", op::Sin, Since{7}},
      {"Cos", op::Cos, Since{7}},
      {"Tan", op::Tan, Since{7}},
      {"Asin", op::Asin, Since{7}},
      {"Acos", op::Acos, Since{7}},
      {"Atan", op::Atan, Since{7}},
      {"Sinh", op::Sinh, Since{9}},
      {"Cosh", op::Cosh, Since{9}},
      {"Asinh", op::Asinh, Since{9}},
      {"Acosh", op::Acosh, Since{9}},
      {"Atanh", op::Atanh, Since{9}},
      {"Not", op::Not},
      {"Add", importBinary<op::Add>},
      {"Sub", importBinary<op::Sub>},
      {"Mul", importBinary<op::Mul>},
      {"Div", importBinary<op::Div>},
      {"Equal", importBinary<op::Equal>},
      {"Greater", importBinary<op::Greater>},
      {"GreaterOrEqual", importBinary<op::GreaterOrEqual>, Since{12}},
      {"And", importBinary<op::And>},
      {"Or", importBinary<op::Or>},
      {"Xor", importBinary<op::Xor>},
      {"Less", importSwapped<op::Greater>},
      {"LessOrEqual", importSwapped<op::GreaterOrEqual>, Since{12}},
      {"BitwiseAnd", importBinary<op::BitAnd>, Since{18}},
      {"BitwiseOr", importBinary<op::BitOr>, Since{18}},
      {"BitwiseXor", importBinary<op::BitXor>, Since{18}},
      {"BitwiseNot", importBitwiseNot, Since{18}},
      {"BitShift", importBitShift, Since{11}},
      {"Sum", importVariadic<op::Add>},
      {"Min", importVariadic<op::Min>},
      {"Max", importVariadic<op::Max>},
      {"Mean", importMean},
      {"Mod", importMod, Since{10}},
      {"Pow", importPow},
      {"Erf", importErf, Since{9}},
      {"IsNaN", compose::isNan, Since{9}},
      {"IsInf", importIsInf, Since{10}},
      {"Where", op::Select, Since{9}},
      {"Clip", importClip},
      {"Log1p", compose::log1p, Since{29}},
      {"Expm1", compose::expm1, Since{29}},
  };
}

}  // namespace tomnn::onnx
