// Elementwise ops of two operands, and Select.
#include <algorithm>
#include <cstring>
#include <optional>

#include "ops/constants/recipes.hpp"
#include "ops/evaluation.hpp"
#include "ops/inference.hpp"
#include "ops/ops.hpp"

namespace tomnn::op {
namespace {

using kernels::Binary;
using kernels::Comparison;

enum class Function : uint8_t {
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  FloorMod,
  Mod,
  Equal,
  NotEqual,
  Greater,
  GreaterOrEqual,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
};

// Sums and products wrap. Dividing by 0 gives 0, as in NumPy.
int64_t applyToIntegers(Function function, int64_t a, int64_t b) {
  const auto left = static_cast<uint64_t>(a);
  const auto right = static_cast<uint64_t>(b);
  const int64_t remainder = b == 0 || b == -1 ? 0 : a % b;
  switch (function) {
    case Function::Add: return static_cast<int64_t>(left + right);
    case Function::Sub: return static_cast<int64_t>(left - right);
    case Function::Mul: return static_cast<int64_t>(left * right);
    case Function::Div: return b == 0 || b == -1 ? static_cast<int64_t>(left * right) : a / b;
    case Function::Min: return std::min(a, b);
    case Function::Max: return std::max(a, b);
    case Function::FloorMod: return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
    case Function::Mod: return remainder;
    case Function::Equal: return a == b ? 1 : 0;
    case Function::NotEqual: return a != b ? 1 : 0;
    case Function::Greater: return a > b ? 1 : 0;
    case Function::GreaterOrEqual: return a >= b ? 1 : 0;
    case Function::And: return static_cast<int64_t>(left & right);
    case Function::Or: return static_cast<int64_t>(left | right);
    case Function::Xor: return static_cast<int64_t>(left ^ right);
    case Function::ShiftLeft: return right < 64 ? static_cast<int64_t>(left << right) : 0;
    case Function::ShiftRight: return a >> std::min<uint64_t>(right, 63);
  }
  return 0;
}

bool isNegative(const Dim& dim) { return dim.isStatic() && dim.value() < 0; }

// Whether a > b, where that is known.
std::optional<bool> exceeds(const Dim& a, const Dim& b) {
  if (a == b) return false;
  if (isNegative(b) && !a.mayBeNegative()) return true;
  if ((isNegative(a) || a == 0) && !b.mayBeNegative()) return false;
  return std::nullopt;
}

Dim applyToDims(Function function, const Dim& a, const Dim& b) {
  if (a.isStatic() && b.isStatic()) return applyToIntegers(function, a.value(), b.value());
  const auto isHuge = [](const Dim& dim) { return dim.value() > INT32_MAX || dim.value() < INT32_MIN; };
  if (isHuge(a) || isHuge(b)) return Dim::unknownSigned();
  const auto truth = [](std::optional<bool> known, bool negate) {
    return known ? Dim(*known != negate ? 1 : 0) : Dim::unknown();
  };
  const bool mayBeNegative = a.mayBeNegative() || b.mayBeNegative();
  switch (function) {
    case Function::Add: return a + b;
    case Function::Sub: return a - b;
    case Function::Mul: return a * b;
    case Function::Div: return a.exactQuotient(b).value_or(Dim::opaque("/", {a, b}, mayBeNegative));
    case Function::Min:
    case Function::Max:
      if (exceeds(a, b) == false) return function == Function::Min ? a : b;
      if (exceeds(b, a) == false) return function == Function::Min ? b : a;
      return Dim::opaque(function == Function::Min ? "min" : "max", {a, b}, mayBeNegative);
    case Function::Equal:
    case Function::NotEqual:
      if (a == b) return truth(true, function == Function::NotEqual);
      if (exceeds(a, b) == true || exceeds(b, a) == true) return truth(false, function == Function::NotEqual);
      return Dim::unknown();
    case Function::Greater: return truth(exceeds(a, b), false);
    case Function::GreaterOrEqual: return truth(exceeds(b, a), true);
    default: return Dim::unknownSigned();
  }
}

// An operand's entries, one for each element of the result; empty unless it has the result's size or one element.
std::optional<Dims> entriesFor(const Type& operand, const Type& result) {
  const std::optional<int64_t> count = result.count();
  if (!operand.contents || !count || *count > kTrackedElements) return std::nullopt;
  if (operand.contents->size() == 1) return Dims(static_cast<size_t>(*count), operand.contents->front());
  return std::ssize(*operand.contents) == *count ? operand.contents : std::nullopt;
}

Type broadcastType(const Call& call, Element element) {
  requireSameElement(call, 0, 1);
  return {element, broadcast(call.type(0).shape, call.type(1).shape)};
}

Types inferWithContents(const Call& call, Function function, Element element) {
  Type type = broadcastType(call, element);
  // Narrow integers wrap, which symbols do not follow.
  if (call.type(0).element != Element::I64 && call.type(0).element != Element::I32) return {type};
  const std::optional<Dims> a = entriesFor(call.type(0), type);
  const std::optional<Dims> b = entriesFor(call.type(1), type);
  if (!a || !b) return {type};
  type.contents.emplace();
  for (size_t i = 0; i < a->size(); ++i) type.contents->push_back(applyToDims(function, (*a)[i], (*b)[i]));
  return {type};
}

Constants evaluateIntegers(Function function, const Call& call, const Type& result) {
  const Ints dims = result.staticDims();
  Ints a = toInts(*recipe::broadcasted(call.constant(0), dims));
  const Ints b = toInts(*recipe::broadcasted(call.constant(1), dims));
  for (size_t i = 0; i < a.size(); ++i) a[i] = applyToIntegers(function, a[i], b[i]);
  return {intConstant(result.element, dims, a)};
}

Constants compareFloats(Comparison comparison, const Call& call, const Type& type) {
  const Ints dims = type.staticDims();
  const Floats a = toFloats(*recipe::broadcasted(call.constant(0), dims));
  const Floats b = toFloats(*recipe::broadcasted(call.constant(1), dims));
  auto result = std::make_shared<Tensor>(Element::Bool, dims);
  kernels::compare(comparison, {a.data(), false}, {b.data(), false}, result->elements<uint8_t>().data(), a.size());
  return {result};
}

template <Function function, Binary kernel>
constexpr OpDef arithmetic(std::string_view name, uint8_t traits = 0) {
  return {name,
          2,
          2,
          [](const Call& call) { return inferWithContents(call, function, call.type(0).element); },
          [](const Call& call, const Types& results) -> Constants {
            if (isFloat(results[0].element)) return {recipe::binary(kernel, call.constant(0), call.constant(1))};
            return evaluateIntegers(function, call, results[0]);
          },
          static_cast<uint8_t>(kElementwise | kLazy | traits)};
}

Types inferOfFloats(const Call& call) {
  requireFloat(call, 0);
  return {broadcastType(call, Element::F32)};
}

template <Binary kernel>
constexpr OpDef ofFloats(std::string_view name) {
  return {name,
          2,
          2,
          inferOfFloats,
          [](const Call& call, const Types&) -> Constants {
            return {recipe::binary(kernel, call.constant(0), call.constant(1))};
          },
          kElementwise | kLazy};
}

template <Function function, Comparison kernel>
constexpr OpDef comparison(std::string_view name, uint8_t traits = 0) {
  return {name,
          2,
          2,
          [](const Call& call) { return inferWithContents(call, function, Element::Bool); },
          [](const Call& call, const Types& results) {
            return isFloat(call.type(0).element) ? compareFloats(kernel, call, results[0])
                                                 : evaluateIntegers(function, call, results[0]);
          },
          static_cast<uint8_t>(kElementwise | traits)};
}

Types inferOfIntegers(const Call& call) {
  requireInteger(call, 0);
  return {broadcastType(call, call.type(0).element)};
}

Types inferOfBooleans(const Call& call) {
  require(call.type(0).element == Element::Bool, call.node.op->name, " takes booleans");
  return inferOfIntegers(call);
}

template <Function function>
constexpr OpDef bitwise(std::string_view name, Types (*infer)(const Call&), uint8_t traits = kCommutative) {
  return {name,
          2,
          2,
          infer,
          [](const Call& call, const Types& results) { return evaluateIntegers(function, call, results[0]); },
          static_cast<uint8_t>(kElementwise | traits)};
}

Types inferSelect(const Call& call) {
  require(call.type(0).element == Element::Bool, "the condition of a selection must be boolean");
  requireSameElement(call, 1, 2);
  Type type{call.type(1).element, broadcast(call.type(0).shape, broadcast(call.type(1).shape, call.type(2).shape))};
  const std::optional<Dims> conditions = entriesFor(call.type(0), type);
  const std::optional<Dims> a = entriesFor(call.type(1), type);
  const std::optional<Dims> b = entriesFor(call.type(2), type);
  if (!conditions || !a || !b) return {type};
  type.contents.emplace();
  for (size_t i = 0; i < a->size(); ++i) {
    const Dim& condition = (*conditions)[i];
    const bool isDecided = condition.isStatic() || (*a)[i] == (*b)[i];
    type.contents->push_back(!isDecided ? Dim::unknownSigned() : condition == 0 ? (*b)[i] : (*a)[i]);
  }
  return {type};
}

Constants evaluateSelect(const Call& call, const Types& results) {
  const Ints dims = results[0].staticDims();
  const ConstantPtr conditions = load(recipe::broadcasted(call.constant(0), dims));
  const ConstantPtr a = load(recipe::broadcasted(call.constant(1), dims));
  auto result = std::make_shared<Tensor>(a->element(), dims);
  recipe::broadcasted(call.constant(2), dims)->read(0, result->count(), result->data());
  const size_t size = sizeOf(a->element());
  for (size_t i = 0; i < static_cast<size_t>(result->count()); ++i) {
    if (conditions->resident()[i] != std::byte{0})
      std::memcpy(result->data() + i * size, a->resident() + i * size, size);
  }
  return {result};
}

}  // namespace

const OpDef Add = arithmetic<Function::Add, Binary::Add>("Add", kCommutative);
const OpDef Sub = arithmetic<Function::Sub, Binary::Sub>("Sub");
const OpDef Mul = arithmetic<Function::Mul, Binary::Mul>("Mul", kCommutative);
const OpDef Div = arithmetic<Function::Div, Binary::Div>("Div");
const OpDef Min = arithmetic<Function::Min, Binary::Min>("Min", kCommutative);
const OpDef Max = arithmetic<Function::Max, Binary::Max>("Max", kCommutative);
const OpDef FloorMod = arithmetic<Function::FloorMod, Binary::FloorMod>("FloorMod");
const OpDef Mod = arithmetic<Function::Mod, Binary::Mod>("Mod");
const OpDef Pow = ofFloats<Binary::Pow>("Pow");
const OpDef Atan2 = ofFloats<Binary::Atan2>("Atan2");
const OpDef PRelu = ofFloats<Binary::PRelu>("PRelu");
const OpDef Equal = comparison<Function::Equal, Comparison::Equal>("Equal", kCommutative);
const OpDef NotEqual = comparison<Function::NotEqual, Comparison::NotEqual>("NotEqual", kCommutative);
const OpDef Greater = comparison<Function::Greater, Comparison::Greater>("Greater");
const OpDef GreaterOrEqual = comparison<Function::GreaterOrEqual, Comparison::GreaterOrEqual>("GreaterOrEqual");
const OpDef And = bitwise<Function::And>("And", inferOfBooleans);
const OpDef Or = bitwise<Function::Or>("Or", inferOfBooleans);
const OpDef Xor = bitwise<Function::Xor>("Xor", inferOfBooleans);
const OpDef BitAnd = bitwise<Function::And>("BitAnd", inferOfIntegers);
const OpDef BitOr = bitwise<Function::Or>("BitOr", inferOfIntegers);
const OpDef BitXor = bitwise<Function::Xor>("BitXor", inferOfIntegers);
const OpDef ShiftLeft = bitwise<Function::ShiftLeft>("ShiftLeft", inferOfIntegers, 0);
const OpDef ShiftRight = bitwise<Function::ShiftRight>("ShiftRight", inferOfIntegers, 0);
const OpDef Select{"Select", 3, 3, inferSelect, evaluateSelect, kElementwise};

}  // namespace tomnn::op
