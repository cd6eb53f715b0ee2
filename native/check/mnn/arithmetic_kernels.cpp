// The runtime's elementwise ops.
#include <algorithm>
#include <array>
#include <cmath>

#include "check/mnn/op_call.hpp"
#include "ops/recipes/recipes.hpp"

namespace tomnn::check {
namespace {

struct Function {
  std::string_view name;
  const OpDef* op;
};

const OpDef* opNamed(std::string_view name, std::span<const Function> functions) {
  const auto found = std::ranges::find(functions, name, &Function::name);
  return found != functions.end() ? found->op : nullptr;
}

constexpr auto kUnary = std::to_array<Function>({
    {"ABS", &op::Abs},
    {"NEG", &op::Neg},
    {"FLOOR", &op::Floor},
    {"CEIL", &op::Ceil},
    {"SQRT", &op::Sqrt},
    {"RSQRT", &op::Rsqrt},
    {"EXP", &op::Exp},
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
    {"SIGN", &op::Sign},
    {"COSH", &op::Cosh},
    {"ERF", &op::Erf},
    {"SIGMOID", &op::Sigmoid},
    {"TANH", &op::Tanh},
    {"GELU", &op::GeluTanh},
    {"HARDSWISH", &op::HardSwish},
    {"SILU", &op::Silu},
    {"GELU_STANDARD", &op::Gelu},
});

constexpr auto kBinary = std::to_array<Function>({
    {"ADD", &op::Add},
    {"SUB", &op::Sub},
    {"MUL", &op::Mul},
    {"REALDIV", &op::Div},
    {"MINIMUM", &op::Min},
    {"MAXIMUM", &op::Max},
    {"GREATER", &op::Greater},
    {"GREATER_EQUAL", &op::GreaterOrEqual},
    {"EQUAL", &op::Equal},
    {"NOTEQUAL", &op::NotEqual},
    {"FLOORMOD", &op::FloorMod},
    {"ATAN2", &op::Atan2},
    {"BITWISE_AND", &op::BitAnd},
    {"BITWISE_OR", &op::BitOr},
    {"BITWISE_XOR", &op::BitXor},
    {"LEFTSHIFT", &op::ShiftLeft},
    {"RIGHTSHIFT", &op::ShiftRight},
});

// Halves go away from zero.
Value* rounded(Value* x, Builder& build) {
  Floats values = toFloats(*x->constant());
  for (float& value : values) value = std::round(value);
  return build.floats(x->type.staticDims(), values);
}

Values unary(OpCall& call) {
  const Record& table = call.parameter("UnaryOp");
  if (call.runsOnCodes && table.has("tableInt8")) call.refuse("a table of codes");
  const std::string_view name = table.member("opType");
  Builder& build = call.build;
  Value* x = call.input();
  if (const OpDef* function = opNamed(name, kUnary)) return {build.unary(*function, x)};
  if (name == "SQUARE") return {build.mul(x, x)};
  if (name == "ROUND") return {rounded(x, build)};
  if (name == "LOG1P") return {build.unary(op::Log, build.add(x, 1))};
  if (name == "EXPM1") return {build.sub(build.unary(op::Exp, x), 1)};
  if (name == "ERFC") return {build.sub(1, build.unary(op::Erf, x))};
  call.refuse(name);
}

Value* combined(std::string_view name, Value* a, Value* b, OpCall& call) {
  Builder& build = call.build;
  const Element element = a->type.element;
  if (const OpDef* function = opNamed(name, kBinary)) return build.binary(*function, a, b);
  if (name == "MOD") return build.binary(isFloat(element) ? op::Mod : op::FloorMod, a, b);
  if (name == "LESS") return build.less(a, b);
  if (name == "LESS_EQUAL") return build.lessOrEqual(a, b);
  if (name == "SquaredDifference") return build.mul(build.sub(a, b), build.sub(a, b));
  if (name == "MUL_SILU") return build.mul(a, build.unary(op::Silu, b));
  if (name == "POW")
    return build.cast(build.binary(op::Pow, build.cast(a, Element::F32), build.cast(b, Element::F32)), element);
  if (name == "FLOORDIV") {
    return isFloat(element) ? build.unary(op::Floor, build.div(a, b))
                            : build.div(build.sub(a, build.binary(op::FloorMod, a, b)), b);
  }
  if (name != "LOGICALOR") call.refuse(name);
  return build.binary(op::Or, build.notEqual(a, 0), build.notEqual(b, 0));
}

Values binary(OpCall& call) {
  const Record& table = call.parameter("BinaryOp");
  if (sizeOf(call.tensor(0)->element()) == 1) call.refuse("8-bit operands");
  if (call.rank(1) > call.rank(0)) call.resultLayout = call.layout(1);
  Value* result = combined(table.member("opType"), call.input(0), call.input(1), call);
  const bool rectifies = table.integer("activationType") == 1 && result->type.element != Element::Bool;
  return {rectifies ? call.build.unary(op::Relu, result) : result};
}

Values eltwise(OpCall& call) {
  const Record& table = call.parameter("Eltwise");
  if (table.numbers("coeff")) call.refuse("coefficients");
  const std::string_view name = table.member("type");
  Value* result = call.input();
  for (size_t i = 1; i < call.arity(); ++i) {
    const bool isAlike = (call.layout(i) == Layout::NC4HW4) == (call.layout() == Layout::NC4HW4);
    require(call.dims(i) == call.dims() && (isAlike || packsInPlace(*call.tensor(i))),
            "the inputs of MNN's Eltwise differ in shape or layout");
    result = combined(name == "SUM" ? "ADD" : name == "PROD" ? "MUL" : name, result, call.input(i), call);
  }
  return {result};
}

Values cast(OpCall& call) {
  const Record& table = call.parameter("CastParam");
  const bool tests = table.member("dstT") == "DT_BOOL" && sizeOf(call.tensor(0)->element()) > 1;
  return {tests ? call.build.notEqual(call.input(), 0) : call.build.cast(call.input(), elementIn(table, "dstT"))};
}

Values leaky(OpCall& call, float slope) {
  if (slope == 0) return {call.build.unary(op::Relu, call.input())};
  return call.build.create(op::LeakyRelu, {call.input()}, {{"alpha", AttributeValue(slope)}});
}

Values relu(OpCall& call) {
  require(isFloat(call.tensor(0)->element()), "MNN's ReLU takes only floats");
  const Record* table = call.find("Relu");
  return leaky(call, table != nullptr ? table->real("slope") : 0);
}

Values clip(OpCall& call) {
  const Record* table = call.find("Relu6");
  const AttributeValue low(table != nullptr ? table->real("minValue") : 0.0F);
  const AttributeValue high(table != nullptr ? table->real("maxValue") : 6.0F);
  return call.build.create(op::Clip, {call.input()}, {{"min", low}, {"max", high}});
}

Value* byChannel(const ConstantPtr& entries, OpCall& call) {
  require(entries && call.rank() >= 2 && entries->count() == call.dims()[1], "MNN's ", call.type,
          " does not have one entry for each channel of ", call.dims());
  Ints dims(call.dims().size() - 1, 1);
  dims[0] = entries->count();
  return call.build.constant(recipe::reshaped(entries, dims));
}

Values parametricRelu(OpCall& call) {
  const ConstantPtr slopes = call.parameter("PRelu").numbers("slope");
  if (slopes && slopes->count() == 1) return leaky(call, toFloats(*slopes)[0]);
  requireLayout(call, 0, Packing::Packed);
  return {call.build.binary(op::PRelu, call.input(), byChannel(slopes, call))};
}

Values scale(OpCall& call) {
  call.parameter("Scale");
  Value* scaled = call.build.mul(call.input(), byChannel(call.stored[0], call));
  return {call.stored[1] ? call.build.add(scaled, byChannel(call.stored[1], call)) : scaled};
}

Values batchNorm(OpCall& call) {
  const Record& table = call.parameter("BatchNorm");
  Values operands{call.input()};
  for (const char* field : {"slopeData", "biasData", "meanData", "varData"})
    operands.push_back(call.build.reshape(byChannel(table.numbers(field), call), {-1}));
  return call.build.create(op::BatchNorm, operands, {{"epsilon", AttributeValue(table.real("epsilon"))}});
}

Values elu(OpCall& call) {
  Builder& build = call.build;
  Value* x = call.input();
  Value* negative = build.mul(build.sub(build.unary(op::Exp, x), 1), call.parameter("ELU").real("alpha"));
  return {build.select(build.greater(x, 0), x, negative)};
}

Values select(OpCall& call) {
  Value* result = call.build.select(call.build.greater(call.input(0), 0), call.input(1), call.input(2));
  const auto isWhole = [&](size_t operand) { return call.tensor(operand)->count() == result->type.count(); };
  require(isWhole(2) || !isWhole(1) || call.tensor(2)->count() == 1 || result->type.count() == 0,
          "MNN's Select does not broadcast its last input");
  call.resultLayout = call.layout(1);
  return {result};
}

Values random(OpCall& call) {
  const Record& table = call.parameter("RandomUniform");
  call.state.drewRandomNumbers = true;
  const auto draw = call.type == "RandomUniform" ? drawUniform : drawNormal;
  return {call.build.constant(draw(call.ints(0), table.real("low"), table.real("high")))};
}

constexpr auto kKernels = std::to_array<Kernel>({
    {"BinaryOp", binary},
    {"UnaryOp", unary},
    {"Eltwise", eltwise},
    {"Cast", cast},
    {"ReLU", relu},
    {"ReLU6", clip},
    {"PReLU", parametricRelu},
    {"Scale", scale, Packing::Packed},
    {"BatchNorm", batchNorm},
    {"ELU", elu},
    {"Sigmoid", [](OpCall& call) { return call.build.create(op::Sigmoid, {call.input()}); }},
    {"TanH", [](OpCall& call) { return call.build.create(op::Tanh, {call.input()}); }},
    {"Select", select, Packing::Plain},
    {"RandomUniform", random},
    {"RandomNormal", random},
});

}  // namespace

std::span<const Kernel> arithmeticKernels() { return kKernels; }

}  // namespace tomnn::check
