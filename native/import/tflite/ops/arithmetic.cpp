// Elementwise ops.
#include "import/tflite/table.hpp"
#include "ops/builders/activations.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

Value* fusedBinary(LiteNode& node, Builder& build, const OpDef& op, std::string_view options) {
  return activate(build, build.binary(op, node.input(0), node.input(1)), node.options(options));
}

Value* importAdd(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Add, "Add"); }
Value* importSub(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Sub, "Sub"); }
Value* importMul(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Mul, "Mul"); }
Value* importDiv(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Div, "Div"); }
Value* importLess(LiteNode& node, Builder& build) { return build.less(node.input(0), node.input(1)); }
Value* importLessEqual(LiteNode& node, Builder& build) { return build.lessOrEqual(node.input(0), node.input(1)); }
Value* importSquare(LiteNode& node, Builder& build) { return build.mul(node.input(0), node.input(0)); }
Value* importRelu6(LiteNode& node, Builder& build) { return build.clamp(node.input(0), 0, 6); }
Value* importSignedUnitClip(LiteNode& node, Builder& build) { return build.clamp(node.input(0), -1, 1); }
Value* importUnitClip(LiteNode& node, Builder& build) { return build.clamp(node.input(0), 0, 1); }
Value* importElu(LiteNode& node, Builder& build) { return compose::elu(build, node.input(0), 1); }

Value* importRightShift(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  return build.binary(op::ShiftRight, x, build.clamp(node.input(1), 0, 8 * sizeOf(x->type.element) - 1));
}

Value* importAddN(LiteNode& node, Builder& build) {
  Value* sum = node.input(0);
  for (size_t i = 1; i < node.inputCount(); ++i) sum = build.add(sum, node.input(i));
  return sum;
}

Value* importSquaredDifference(LiteNode& node, Builder& build) {
  Value* difference = build.sub(node.input(0), node.input(1));
  return build.mul(difference, difference);
}

Value* importFloorDiv(LiteNode& node, Builder& build) {
  Value* a = node.input(0);
  Value* b = node.input(1);
  if (isFloat(a->type.element)) return build.unary(op::Floor, build.div(a, b));
  return build.div(build.sub(a, build.binary(op::FloorMod, a, b)), b);
}

Value* importPow(LiteNode& node, Builder& build) {
  Value* base = node.input(0);
  Value* exponent = node.input(1);
  if (isFloat(base->type.element)) return build.binary(op::Pow, base, exponent);
  // By squaring, as floats are exact only up to 2^24. With an exponent above 31 only -1, 0 and 1 do not overflow.
  exponent = build.min(exponent, build.add(build.binary(op::Mod, exponent, 2), 30));
  Value* power = build.scalar(base->type.element, 1);
  for (int bit = 0; bit < 5; ++bit) {
    power = build.mul(power, build.select(build.notEqual(build.binary(op::Mod, exponent, 2), 0), base, 1));
    base = build.mul(base, base);
    exponent = build.div(exponent, 2);
  }
  return power;
}

Value* importLeakyRelu(LiteNode& node, Builder& build) {
  return build.apply(op::LeakyRelu, {node.input(0)}, {{attr::alpha, node.options("LeakyRelu").real("alpha")}});
}

Value* importGelu(LiteNode& node, Builder& build) {
  return build.unary(node.options("Gelu").flag("approximate") ? op::GeluTanh : op::Gelu, node.input(0));
}

// A vector of conditions picks along the first axis.
Value* importSelect(LiteNode& node, Builder& build) {
  Value* condition = node.input(0);
  while (condition->type.rank() > 0 && condition->type.rank() < node.input(1)->type.rank())
    condition = build.unsqueeze(condition, {-1});
  return build.select(condition, node.input(1), node.input(2));
}

Value* importBucketize(LiteNode& node, Builder& build) {
  const Floats bounds = node.options("Bucketize").reals("boundaries");
  Value* x = build.unsqueeze(build.cast(node.input(0), Element::F32), {-1});
  Value* passed = build.greaterOrEqual(x, build.floats({std::ssize(bounds)}, bounds));
  return build.reduce(op::ReduceSum, build.cast(passed, Element::I32), {-1}, false);
}

Value* importRandomUniform(LiteNode& node, Builder& build) {
  return build.apply(op::RandomUniform, {build.list({node.input(0)})}, {{attr::low, 0.0F}, {attr::high, 1.0F}});
}

Value* importRandomNormal(LiteNode& node, Builder& build) {
  return build.apply(op::RandomNormal, {build.list({node.input(0)})}, {{attr::mean, 0.0F}, {attr::scale, 1.0F}});
}

}  // namespace

OpRows arithmeticOps() {
  constexpr std::string_view kRandom = "The numbers come from MNN's generator, whatever the seed.";
  return {
      {"ABS", op::Abs},
      {"ADD", importAdd},
      {"ADD_N", importAddN},
      {"ATAN2", op::Atan2},
      {"BITWISE_XOR", op::BitXor},
      {"BUCKETIZE", importBucketize},
      {"CEIL", op::Ceil},
      {"COS", op::Cos},
      {"DIV", importDiv},
      {"ELU", importElu},
      {"EQUAL", op::Equal},
      {"EXP", op::Exp},
      {"FLOOR", op::Floor},
      {"FLOOR_DIV", importFloorDiv},
      {"FLOOR_MOD", op::FloorMod},
      {"GELU", importGelu},
      {"GREATER", op::Greater},
      {"GREATER_EQUAL", op::GreaterOrEqual},
      {"HARD_SWISH", op::HardSwish},
      {"LEAKY_RELU", importLeakyRelu},
      {"LESS", importLess},
      {"LESS_EQUAL", importLessEqual},
      {"LOG", op::Log},
      {"LOGICAL_AND", op::And},
      {"LOGICAL_NOT", op::Not},
      {"LOGICAL_OR", op::Or},
      {"LOGISTIC", op::Sigmoid},
      {"MAXIMUM", op::Max},
      {"MINIMUM", op::Min},
      {"MUL", importMul},
      {"NEG", op::Neg},
      {"NOT_EQUAL", op::NotEqual},
      {"POW", importPow},
      {"PRELU", op::PRelu},
      {"RANDOM_STANDARD_NORMAL", importRandomNormal, kRandom},
      {"RANDOM_UNIFORM", importRandomUniform, kRandom},
      {"RELU", op::Relu},
      {"RELU6", importRelu6},
      {"RELU_0_TO_1", importUnitClip},
      {"RELU_N1_TO_1", importSignedUnitClip},
      {"RIGHT_SHIFT", importRightShift},
      {"ROUND", op::Round},
      {"RSQRT", op::Rsqrt},
      {"SELECT", importSelect, OpKind::Moves},
      {"SELECT_V2", op::Select, OpKind::Moves},
      {"SIGN", op::Sign},
      {"SIN", op::Sin},
      {"SQRT", op::Sqrt},
      {"SQUARE", importSquare},
      {"SQUARED_DIFFERENCE", importSquaredDifference},
      {"SUB", importSub},
      {"TANH", op::Tanh},
  };
}

}  // namespace tomnn::tflite
