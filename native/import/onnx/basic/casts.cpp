// Changes of element type, and Identity.
#include <cmath>
#include <limits>

#include "import/onnx/graph_importer.hpp"
#include "import/onnx/table.hpp"
#include "ops/constants/recipes.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

bool isHalf(DataType type) { return type == DataType::Float16 || type == DataType::Bfloat16; }

Value* wrapToBits(Builder& build, Value* x, DataType type) {
  const int64_t range = int64_t{1} << bitsOf(type);
  const int64_t shift = isSigned(elementOf(type)) ? range / 2 : 0;
  Value* wrapped = build.binary(op::FloorMod, build.add(build.cast(x, Element::I32), shift), range);
  return build.cast(build.sub(wrapped, shift), elementOf(type));
}

// Arithmetic on halves is done in F32, so a cast to one is only carried out where it shows: see Item::rounded.
Item castTo(OnnxNode& node, Builder& build, DataType to) {
  const bool saturate = node.flag("saturate", true);
  node.ignore("round_mode");  // It is for float8e8m0 only, which is refused.
  const Item& input = node.state().input(0);
  if (input.type == to) return input;
  Value* x = input.rounded(build);
  if (!isFloat(elementOf(to)) && bitsOf(to) < 8) return {wrapToBits(build, x, to), to};
  x = input.type == DataType::Double ? node.state().importer.doubles.cast(x, elementOf(to))
                                     : build.cast(x, elementOf(to));
  if (isMinifloat(to)) return {roundToMinifloat(build, x, to, saturate), to};
  if (!isHalf(to) || bitsOf(input.type) <= 8) return {x, to};
  if (const ConstantPtr known = input.tensor->constant(); known && to == DataType::Float16 && !input.isUnrounded) {
    return {build.constant(recipe::roundedToHalf(recipe::cast(known, Element::F32))), to};
  }
  return {.tensor = x, .type = to, .isUnrounded = true};
}

Values importCast(OnnxNode& node, Builder& build) {
  return node.state().give({castTo(node, build, node.dataType("to"))});
}
Values importCastLike(OnnxNode& node, Builder& build) {
  return node.state().give({castTo(node, build, node.inputType(1))});
}
Values importIdentity(OnnxNode& node, Builder& /*build*/) { return node.state().give({node.state().input(0)}); }

constexpr int64_t kMantissaRange = 1 << 23;

// The power of two that each of the 256 exponent fields stands for.
Value* powersOfTwo(Builder& build) {
  Floats powers(256, kFloatInfinity);
  for (int field = 0; field < 255; ++field) powers[field] = std::ldexp(1.0F, std::max(field, 1) - 127);
  return build.floats({256}, powers);
}

Value* floatFromBits(Builder& build, Value* bits) {
  Value* field = build.div(build.binary(op::BitAnd, bits, 0x7F800000), kMantissaRange);
  Value* fraction = build.mul(build.cast(build.binary(op::BitAnd, bits, kMantissaRange - 1), Element::F32), 0x1p-23F);
  Value* significand = build.add(fraction, build.cast(build.greater(field, 0), Element::F32));
  Value* magnitude = build.mul(significand, build.gather(powersOfTwo(build), field, 0));
  Value* isNan = build.greater(build.binary(op::BitAnd, bits, 0x7FFFFFFF), 0x7F800000);
  magnitude = build.select(isNan, std::numeric_limits<float>::quiet_NaN(), magnitude);
  return build.mul(magnitude, build.select(build.less(bits, 0), -1.0F, 1.0F));
}

Value* bitsFromFloat(Builder& build, Value* x) {
  Value* powers = powersOfTwo(build);
  Value* magnitude = build.unary(op::Abs, x);
  Value* field = build.scalar(Element::I32, 0);
  for (int step = 128; step > 0; step /= 2) {
    Value* higher = build.add(field, step);
    field = build.select(build.greaterOrEqual(magnitude, build.gather(powers, higher, 0)), higher, field);
  }
  // The significand's leading 1 adds one to the field.
  Value* significand =
      build.cast(build.mul(build.div(magnitude, build.gather(powers, field, 0)), 0x1p23F), Element::I32);
  Value* bits = build.add(build.mul(build.max(build.sub(field, 1), 0), kMantissaRange), significand);
  bits = build.select(build.equal(field, 255), 0x7F800000, bits);
  // The reciprocal tells the two zeros apart.
  Value* isNegative = build.less(build.add(x, build.div(1.0F, x)), 0);
  bits = build.select(isNegative, build.add(bits, std::numeric_limits<int32_t>::min()), bits);
  return build.select(build.notEqual(x, x), 0x7FC00000, bits);
}

Value* importBitCast(OnnxNode& node, Builder& build) {
  const DataType from = node.inputType(0);
  const DataType to = node.dataType("to");
  require(bitsOf(from) == bitsOf(to), nameOf(from), " and ", nameOf(to), " differ in width");
  node.setOutputType(0, to);
  Value* x = node.input(0);
  if (from == to) return x;
  if (from == DataType::Float) return build.cast(bitsFromFloat(build, x), elementOf(to));
  if (to == DataType::Float) return floatFromBits(build, build.cast(x, Element::I32));
  if (isFloat(elementOf(from)) || isFloat(elementOf(to))) {
    fail(Code::UnsupportedType,
         cat("the bits of ", nameOf(isFloat(elementOf(from)) ? from : to), " values are not kept"));
  }
  return bitsOf(to) < 8 ? wrapToBits(build, x, to) : build.cast(x, elementOf(to));
}

}  // namespace

OpRows castOps() {
  return {
      {"Cast", importCast, Since{6}, "Not to or from strings, and not to float8e8m0."},
      {"CastLike", importCastLike, Since{15}, "As Cast."},
      {"BitCast", importBitCast, Since{26}, "Between integer types and float32. A NaN loses its payload."},
      {"Identity", importIdentity},
  };
}

}  // namespace tomnn::onnx
