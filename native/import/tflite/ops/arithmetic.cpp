// Elementwise ops.
#include "ops/builders/arithmetic.hpp"
#include "import/tflite/table.hpp"
#include "ops/builders/activations.hpp"
#include "ops/builders/complex.hpp"
#include "ops/builders/indexing.hpp"

namespace tomnn::tflite {
namespace {

Value* fusedBinary(LiteNode& node, Builder& build, const OpDef& op, std::string_view options) {
  return activate(build, build.binary(op, node.input(0), node.input(1)), node.options(options));
}

Value* importAdd(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Add, "Add"); }
Value* importSub(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Sub, "Sub"); }
Items importMul(LiteNode& node, Builder& build) {
  const Item a = node.item(0);
  const Item b = node.item(1);
  if (a.imaginary == nullptr || b.imaginary == nullptr) return {fusedBinary(node, build, op::Mul, "Mul")};
  Value* left = compose::complex::of(build, a.value, a.imaginary);
  Value* z = compose::complex::multiply(build, left, compose::complex::of(build, b.value, b.imaginary));
  return {{compose::complex::realPart(build, z), compose::complex::imaginaryPart(build, z)}};
}
Value* importDiv(LiteNode& node, Builder& build) { return fusedBinary(node, build, op::Div, "Div"); }
Value* importSignedUnitClip(LiteNode& node, Builder& build) { return build.clamp(node.input(0), -1, 1); }
Value* importUnitClip(LiteNode& node, Builder& build) { return build.clamp(node.input(0), 0, 1); }
Value* importElu(LiteNode& node, Builder& build) { return compose::elu(build, node.input(0), 1); }

Value* importAddN(LiteNode& node, Builder& build) { return compose::sum(build, node.inputs()); }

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
  return compose::bucketize(build, node.input(0), node.options("Bucketize").reals("boundaries"));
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
      {"FLOOR_DIV", compose::floorDivide},
      {"FLOOR_MOD", op::FloorMod},
      {"GELU", importGelu},
      {"GREATER", op::Greater},
      {"GREATER_EQUAL", op::GreaterOrEqual},
      {"HARD_SWISH", op::HardSwish},
      {"LEAKY_RELU", importLeakyRelu},
      {"LESS", compose::less},
      {"LESS_EQUAL", compose::lessOrEqual},
      {"LOG", op::Log},
      {"LOGICAL_AND", op::And},
      {"LOGICAL_NOT", op::Not},
      {"LOGICAL_OR", op::Or},
      {"LOGISTIC", op::Sigmoid},
      {"MAXIMUM", op::Max},
      {"MINIMUM", op::Min},
      {"MUL", importMul, OpKind::Complex},
      {"NEG", op::Neg},
      {"NOT_EQUAL", op::NotEqual},
      {"POW", compose::power},
      {"PRELU", op::PRelu},
      {"RANDOM_STANDARD_NORMAL", importRandomNormal, kRandom},
      {"RANDOM_UNIFORM", importRandomUniform, kRandom},
      {"RELU", op::Relu},
      {"RELU6", compose::relu6},
      {"RELU_0_TO_1", importUnitClip},
      {"RELU_N1_TO_1", importSignedUnitClip},
      {"RIGHT_SHIFT", compose::shift<op::ShiftRight>},
      {"ROUND", op::Round},
      {"RSQRT", op::Rsqrt},
      {"SELECT", importSelect, OpKind::Moves},
      {"SELECT_V2", op::Select, OpKind::Moves},
      {"SIGN", op::Sign},
      {"SIN", op::Sin},
      {"SQRT", op::Sqrt},
      {"SQUARE", compose::square},
      {"SQUARED_DIFFERENCE", compose::squaredDifference},
      {"SUB", importSub},
      {"TANH", op::Tanh},
  };
}

}  // namespace tomnn::tflite
