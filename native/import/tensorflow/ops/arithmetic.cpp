// Elementwise ops.
#include "ops/builders/arithmetic.hpp"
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

// Rounding leaves an integer as it is.
template <const OpDef& op>
Value* importRounding(TfNode& node, Builder& build) {
  return isFloat(node.input(0)->type.element) ? importAs<op>(node, build) : node.input(0);
}

Value* elu(Builder& build, Value* x) { return compose::elu(build, x, 1); }
Value* invert(Builder& build, Value* x) { return build.sub(-1, x); }

Value* divNoNan(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(b, 0), build.div(a, b), 0); }
Value* mulNoNan(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(b, 0), build.mul(a, b), 0); }
Value* xdivy(Builder& build, Value* a, Value* b) { return build.select(build.notEqual(a, 0), build.div(a, b), 0); }
Value* xlogy(Builder& build, Value* a, Value* b) { return mulNoNan(build, build.unary(op::Log, b), a); }

Value* truncateDivide(Builder& build, Value* a, Value* b) {
  Value* quotient = build.div(a, b);
  if (!isFloat(a->type.element)) return quotient;
  return build.mul(build.unary(op::Sign, quotient), build.unary(op::Floor, build.unary(op::Abs, quotient)));
}

Value* importAddN(TfNode& node, Builder& build) {
  node.ignore({"shape"});
  return compose::sum(build, node.inputs(0, node.inputCount()));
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
      {"Square", compose::square},
      {"Relu6", compose::relu6},
      {"Elu", elu},
      {"Selu", compose::selu},
      {"Softsign", compose::softsign},
      {"Erfc", compose::erfc},
      {"Log1p", compose::log1p},
      {"Expm1", compose::expm1},
      {"IsNan", compose::isNan},
      {"IsInf", compose::isInf},
      {"IsFinite", compose::isFinite},
      {"Invert", invert},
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
      {"LeftShift", compose::shift<op::ShiftLeft>},
      {"RightShift", compose::shift<op::ShiftRight>},
      {"Less", compose::less},
      {"LessEqual", compose::lessOrEqual},
      {"SquaredDifference", compose::squaredDifference},
      {"DivNoNan", divNoNan},
      {"MulNoNan", mulNoNan},
      {"Xdivy", xdivy},
      {"Xlogy", xlogy},
      {"FloorDiv", compose::floorDivide},
      {"TruncateDiv", truncateDivide},
      {"Pow", compose::power},
      {"AddN AccumulateNV2", importAddN},
      {"Select", importSelect},
      {"SelectV2", importAs<op::Select>},
  };
}

}  // namespace tomnn::tensorflow
