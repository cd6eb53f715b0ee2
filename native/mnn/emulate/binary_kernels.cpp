// The runtime's elementwise ops of two operands.
#include <algorithm>
#include <array>
#include <cmath>

#include "mnn/emulate/element_loops.hpp"
#include "support/text.hpp"

namespace tomnn::check {
namespace {

struct BinaryFunction {
  std::string_view name;
  const OpDef* op;
};

// Those that are as the neutral ops, where the others below do not come first.
constexpr auto kBinary = std::to_array<BinaryFunction>({
    {"ADD", &op::Add},
    {"SUB", &op::Sub},
    {"MUL", &op::Mul},
    {"REALDIV", &op::Div},
    {"POW", &op::Pow},
    {"MOD", &op::Mod},
    {"ATAN2", &op::Atan2},
    {"GREATER", &op::Greater},
    {"GREATER_EQUAL", &op::GreaterOrEqual},
    {"EQUAL", &op::Equal},
    {"NOTEQUAL", &op::NotEqual},
    {"BITWISE_AND", &op::BitAnd},
    {"BITWISE_OR", &op::BitOr},
    {"BITWISE_XOR", &op::BitXor},
});

// With NaN, both give the second operand.
float larger(float a, float b) { return a > b ? a : b; }
float smaller(float a, float b) { return a < b ? a : b; }

// Null for an op that has no rule of its own.
Value* binaryOfFloats(std::string_view name, Value* a, Value* b, Builder& build) {
  if (name == "MAXIMUM") return zipped<float>(build, a, b, larger);
  if (name == "MINIMUM") return zipped<float>(build, a, b, smaller);
  if (name == "FLOORDIV") return build.unary(op::Floor, build.div(a, b));
  if (name == "FLOORMOD")
    return zipped<float>(build, a, b, [](float x, float y) { return std::fma(-std::floor(x / y), y, x); });
  if (name == "SquaredDifference") return build.mul(build.sub(a, b), build.sub(a, b));
  return name == "MUL_SILU" ? build.mul(a, silu(build, b)) : nullptr;
}

Value* binaryOfIntegers(std::string_view name, Value* a, Value* b, Builder& build) {
  // These are exact only up to 2^24.
  if (isAmong(name, {"MUL", "MAXIMUM", "MINIMUM", "SquaredDifference"})) {
    Value* x = build.cast(name == "SquaredDifference" ? build.sub(a, b) : a, Element::F32);
    Value* y = name == "SquaredDifference" ? x : build.cast(b, Element::F32);
    Value* own = name == "SquaredDifference" ? nullptr : binaryOfFloats(name, x, y, build);
    return mapped<float>(build, own != nullptr ? own : build.mul(x, y), toInt32);
  }
  if (name == "POW") return zipped<int32_t>(build, a, b, [](int32_t x, int32_t y) { return toInt32(std::pow(x, y)); });
  // The processor reads five bits of the count.
  if (name == "LEFTSHIFT") return build.binary(op::ShiftLeft, a, build.binary(op::BitAnd, b, 31));
  if (name == "RIGHTSHIFT") return build.binary(op::ShiftRight, a, build.binary(op::BitAnd, b, 31));
  if (name == "FLOORDIV")
    return zipped<int32_t>(build, a, b,
                           [](int32_t x, int32_t y) { return toInt32(std::floor(static_cast<double>(x) / y)); });
  if (!isAmong(name, {"REALDIV", "MOD", "FLOORMOD"})) return nullptr;
  require(a->type.count() == 0 || std::ranges::count(toInts(*b->constant()), 0) == 0,
          "an integer is divided by zero, which crashes the runtime");
  // Of integers, it is MOD that has the divisor's sign.
  return build.binary(name == "REALDIV" ? op::Div : name == "MOD" ? op::FloorMod : op::Mod, a, b);
}

// It then compares floats as if their bits were integers.
bool comparesBits(std::string_view name, const Value* a, const Value* b) {
  if (isAmong(name, {"LESS", "EQUAL"})) return true;
  const std::optional<int64_t> count = Type{.shape = broadcast(a->type.shape, b->type.shape)}.count();
  const auto isCopied = [&](const Value* x) { return x->type.count() != 1 && x->type.count() != count; };
  return isAmong(name, {"GREATER", "GREATER_EQUAL", "LESS_EQUAL", "NOTEQUAL"}) && isCopied(a) && isCopied(b);
}

Value* combined(std::string_view name, Value* a, Value* b, OpCall& call) {
  Builder& build = call.build;
  if (isFloat(a->type.element) && isFloat(b->type.element) && !call.codes && comparesBits(name, a, b)) {
    for (Value** operand : {&a, &b}) *operand = mapped<int32_t>(build, *operand, [](int32_t bits) { return bits; });
  }
  require(a->type.element == b->type.element, "the operands of MNN's ", name, " differ in type");
  if (Value* result =
          isFloat(a->type.element) ? binaryOfFloats(name, a, b, build) : binaryOfIntegers(name, a, b, build))
    return result;
  const auto function = std::ranges::find(kBinary, name, &BinaryFunction::name);
  if (function != kBinary.end()) return build.binary(*function->op, a, b);
  if (name == "LESS") return build.less(a, b);
  if (name == "LESS_EQUAL") return build.lessOrEqual(a, b);
  if (name != "LOGICALOR") call.refuse(name);
  return build.binary(op::Or, build.notEqual(a, 0), build.notEqual(b, 0));
}

Values binary(OpCall& call) {
  const Record& table = call.parameter("BinaryOp");
  if (sizeOf(call.tensor(0)->element()) == 1) call.refuse("8-bit operands");
  if (call.rank(1) > call.rank(0)) call.resultLayout = call.layout(1);
  Value* result = combined(table.member("opType"), call.input(0), call.input(1), call);
  if (table.integer("activationType") != 1 || result->type.element == Element::Bool) return {result};
  if (!isFloat(result->type.element)) return {call.build.unary(op::Relu, result)};
  // The int8 kernel stops at the code 0, whatever number that stands for.
  return {call.codes ? call.build.max(result, call.codes->result.realOf(0)) : rectified(call.build, result, 0)};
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

Values select(OpCall& call) {
  Value* result = call.build.select(call.build.greater(call.input(0), 0), call.input(1), call.input(2));
  const auto isWhole = [&](size_t operand) { return call.tensor(operand)->count() == result->type.count(); };
  require(isWhole(2) || !isWhole(1) || call.tensor(2)->count() == 1 || result->type.count() == 0,
          "MNN's Select does not broadcast its last input");
  call.resultLayout = call.layout(1);
  return {result};
}

constexpr auto kBinaryKernels = std::to_array<Kernel>({
    {"BinaryOp", binary},
    {"Eltwise", eltwise},
    {"Select", select, Packing::Plain},
});

}  // namespace

std::span<const Kernel> binaryKernels() { return kBinaryKernels; }

}  // namespace tomnn::check
