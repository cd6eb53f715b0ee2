// Elementwise ops.
#include <algorithm>
#include <limits>
#include "import/tensorflow/evaluator.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/builders/activations.hpp"

namespace tomnn::tensorflow {
namespace {

template <const OpDef& op>
Value* importAs(TfNode& node, Builder& build) {
  require(node.inputCount() == op.minOperands, "the op takes ", op.minOperands, " inputs");
  const Values operands = node.inputs(0, node.inputCount());
  return node.integer("T", 0) == kDouble ? node.evaluator().doubles.apply(op, operands) : build.apply(op, operands);
}

// TensorFlow keeps the distance within the type's width.
template <const OpDef& op>
Value* importShift(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  return build.binary(op, x, build.clamp(node.input(1), 0, 8 * sizeOf(x->type.element) - 1));
}

// Rounding leaves an integer as it is.
template <const OpDef& op>
Value* importRounding(TfNode& node, Builder& build) {
  return isFloat(node.input(0)->type.element) ? importAs<op>(node, build) : node.input(0);
}

template <Value* (*function)(Builder&, Value*)>
Value* importUnary(TfNode& node, Builder& build) {
  return function(build, node.input(0));
}

template <Value* (*function)(Builder&, Value*, Value*)>
Value* importBinary(TfNode& node, Builder& build) {
  return function(build, node.input(0), node.input(1));
}

Value* square(Builder& build, Value* x) { return build.mul(x, x); }
Value* relu6(Builder& build, Value* x) { return build.clamp(x, 0, 6); }
Value* elu(Builder& build, Value* x) { return compose::elu(build, x, 1); }
Value* selu(Builder& build, Value* x) { return build.mul(compose::elu(build, x, 1.6732632F), 1.0507010F); }
Value* erfc(Builder& build, Value* x) { return build.sub(1, build.unary(op::Erf, x)); }
Value* isNan(Builder& build, Value* x) { return build.notEqual(x, x); }
Value* isInf(Builder& build, Value* x) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  return build.binary(op::Or, build.greater(x, kLargest), build.less(x, -kLargest));
}
Value* isFinite(Builder& build, Value* x) {
  return build.unary(op::Not, build.binary(op::Or, isNan(build, x), isInf(build, x)));
}
Value* invert(Builder& build, Value* x) { return build.sub(-1, x); }

// Near zero, 1 + x loses the digits that these two exist to keep; a series has them.
Value* nearZero(Builder& build, Value* x, float second, float third, Value* elsewhere) {
  Value* series = build.mul(x, build.add(1, build.mul(x, build.add(second, build.mul(x, third)))));
  return build.select(build.less(build.unary(op::Abs, x), 0.01F), series, elsewhere);
}
Value* log1p(Builder& build, Value* x) {
  return nearZero(build, x, -0.5F, 1.0F / 3, build.unary(op::Log, build.add(x, 1)));
}
Value* expm1(Builder& build, Value* x) {
  return nearZero(build, x, 0.5F, 1.0F / 6, build.sub(build.unary(op::Exp, x), 1));
}

Value* less(Builder& build, Value* a, Value* b) { return build.less(a, b); }
Value* lessOrEqual(Builder& build, Value* a, Value* b) { return build.lessOrEqual(a, b); }
Value* squaredDifference(Builder& build, Value* a, Value* b) { return square(build, build.sub(a, b)); }
Value* divNoNan(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(b, 0), build.div(a, b), 0); }
Value* mulNoNan(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(b, 0), build.mul(a, b), 0); }
Value* xdivy(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(a, 0), build.div(a, b), 0); }
Value* xlogy(Builder& build, Value* a, Value* b) { return mulNoNan(build, build.unary(op::Log, b), a); }

Value* floorDivide(Builder& build, Value* a, Value* b) {
  if (isFloat(a->type.element)) return build.unary(op::Floor, build.div(a, b));
  // Sizes keep what is known of them through a plain division.
  const auto isSize = [](const Value* x) {
    return x->type.contents && std::ranges::none_of(*x->type.contents, &Dim::mayBeNegative);
  };
  return build.div(isSize(a) && isSize(b) ? a : build.sub(a, build.binary(op::FloorMod, a, b)), b);
}

Value* truncateDivide(Builder& build, Value* a, Value* b) {
  Value* quotient = build.div(a, b);
  if (!isFloat(a->type.element)) return quotient;
  return build.mul(build.unary(op::Sign, quotient), build.unary(op::Floor, build.unary(op::Abs, quotient)));
}

Value* power(Builder& build, Value* a, Value* b) {
  if (isFloat(a->type.element)) return build.binary(op::Pow, a, b);
  // By squaring: floats would round the larger results.
  Value* result = build.scalar(a->type.element, 1);
  for (int bit = 0; bit < 5; ++bit, a = square(build, a), b = build.div(b, 2)) {
    result = build.mul(result, build.select(build.notEqual(build.binary(op::FloorMod, b, 2), 0), a, 1));
  }
  return build.mul(result, build.select(build.notEqual(b, 0), a, 1));
}

Value* importAddN(TfNode& node, Builder& build) {
  node.ignore({"shape"});
  Value* sum = node.input(0);
  for (size_t i = 1; i < node.inputCount(); ++i) sum = build.add(sum, node.input(i));
  return sum;
}

Value* importLeakyRelu(TfNode& node, Builder& build) {
  return build.apply(op::LeakyRelu, {node.input(0)}, {{attr::alpha, node.real("alpha", 0.2F)}});
}

Value* importClipByValue(TfNode& node, Builder& build) {
  return build.clamp(node.input(0), node.input(1), node.input(2));
}

Value* importCast(TfNode& node, Builder& build) {
  node.ignore({"Truncate"});
  const Element to = node.element("DstT");
  return node.integer("SrcT", 0) == kDouble ? node.evaluator().doubles.cast(node.input(0), to)
                                            : build.cast(node.input(0), to);
}

// A vector of conditions chooses whole rows.
Value* importSelect(TfNode& node, Builder& build) {
  Value* condition = node.input(0);
  if (condition->type.rank() == 1)
    condition = build.unsqueeze(condition, compose::axisRange(1, node.input(1)->type.rank()));
  return build.select(condition, node.input(1), node.input(2));
}

}  // namespace

OpRows arithmeticOps() {
  return {
      {"Abs", importAs<op::Abs>},
      {"Neg", importAs<op::Neg>},
      {"Sign", importAs<op::Sign>},
      {"Floor", importRounding<op::Floor>},
      {"Ceil", importRounding<op::Ceil>},
      {"Round Rint", importRounding<op::Round>},
      {"Sqrt", importAs<op::Sqrt>},
      {"Rsqrt", importAs<op::Rsqrt>},
      {"Reciprocal Inv", importAs<op::Reciprocal>},
      {"Exp", importAs<op::Exp>},
      {"Log", importAs<op::Log>},
      {"Sin", importAs<op::Sin>},
      {"Cos", importAs<op::Cos>},
      {"Tan", importAs<op::Tan>},
      {"Asin", importAs<op::Asin>},
      {"Acos", importAs<op::Acos>},
      {"Atan", importAs<op::Atan>},
      {"Sinh", importAs<op::Sinh>},
      {"Cosh", importAs<op::Cosh>},
      {"Tanh", importAs<op::Tanh>},
      {"Asinh", importAs<op::Asinh>},
      {"Acosh", importAs<op::Acosh>},
      {"Atanh", importAs<op::Atanh>},
      {"Erf", importAs<op::Erf>},
      {"Sigmoid", importAs<op::Sigmoid>},
      {"Softplus", importAs<op::Softplus>},
      {"Relu", importAs<op::Relu>},
      {"LogicalNot", importAs<op::Not>},
      {"Square", importUnary<square>},
      {"Relu6", importUnary<relu6>},
      {"Elu", importUnary<elu>},
      {"Selu", importUnary<selu>},
      {"Softsign", importUnary<compose::softsign>},
      {"Erfc", importUnary<erfc>},
      {"Log1p", importUnary<log1p>},
      {"Expm1", importUnary<expm1>},
      {"IsNan", importUnary<isNan>},
      {"IsInf", importUnary<isInf>},
      {"IsFinite", importUnary<isFinite>},
      {"Invert", importUnary<invert>},
      {"LeakyRelu", importLeakyRelu},
      {"ClipByValue", importClipByValue},
      {"Cast", importCast, "A cast to a 16-bit float does not round."},
      {"Add AddV2", importAs<op::Add>},
      {"Sub", importAs<op::Sub>},
      {"Mul", importAs<op::Mul>},
      {"Div RealDiv", importAs<op::Div>},
      {"Minimum", importAs<op::Min>},
      {"Maximum", importAs<op::Max>},
      {"FloorMod", importAs<op::FloorMod>},
      {"Mod TruncateMod", importAs<op::Mod>},
      {"Atan2", importAs<op::Atan2>},
      {"Equal", importAs<op::Equal>},
      {"NotEqual", importAs<op::NotEqual>},
      {"Greater", importAs<op::Greater>},
      {"GreaterEqual", importAs<op::GreaterOrEqual>},
      {"LogicalAnd", importAs<op::And>},
      {"LogicalOr", importAs<op::Or>},
      {"BitwiseAnd", importAs<op::BitAnd>},
      {"BitwiseOr", importAs<op::BitOr>},
      {"BitwiseXor", importAs<op::BitXor>},
      {"LeftShift", importShift<op::ShiftLeft>},
      {"RightShift", importShift<op::ShiftRight>},
      {"Less", importBinary<less>},
      {"LessEqual", importBinary<lessOrEqual>},
      {"SquaredDifference", importBinary<squaredDifference>},
      {"DivNoNan", importBinary<divNoNan>},
      {"MulNoNan", importBinary<mulNoNan>},
      {"Xdivy", importBinary<xdivy>},
      {"Xlogy", importBinary<xlogy>},
      {"FloorDiv", importBinary<floorDivide>},
      {"TruncateDiv", importBinary<truncateDivide>},
      {"Pow", importBinary<power>},
      {"AddN AccumulateNV2", importAddN},
      {"Select", importSelect},
      {"SelectV2", importAs<op::Select>},
  };
}

}  // namespace tomnn::tensorflow
