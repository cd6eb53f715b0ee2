#include "import/onnx/minifloat.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "import/onnx/node.hpp"
#include "ops/expansions/parts.hpp"
#include "support/hash.hpp"

namespace tomnn::onnx {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

struct FloatFormat {
  int mantissaBits;
  int bias;
  float largest;
  float overflow;  // What a larger value becomes.
};

FloatFormat formatOf(DataType type) {
  switch (type) {
    case DataType::Float16: return {10, 15, 65504, kFloatInfinity};
    case DataType::Bfloat16: return {7, 127, 0x1.fep127F, kFloatInfinity};
    case DataType::Float8E4M3FN: return {3, 7, 448, kNan};
    case DataType::Float8E4M3FNUZ: return {3, 8, 240, kNan};
    case DataType::Float8E5M2: return {2, 15, 57344, kFloatInfinity};
    case DataType::Float8E5M2FNUZ: return {2, 16, 57344, kNan};
    case DataType::Float4E2M1: return {1, 1, 6, 6};
    default: fail(Code::UnsupportedType, cat("rounding to ", nameOf(type), " is not supported"));
  }
}

float decode(int code, DataType type) {
  if (type == DataType::Float8E8M0) return code == 255 ? kNan : std::ldexp(1.0F, code - 127);
  const bool lacksNegativeZero = type == DataType::Float8E4M3FNUZ || type == DataType::Float8E5M2FNUZ;
  const int signBit = 1 << (bitsOf(type) - 1);
  if (lacksNegativeZero && code == signBit) return kNan;
  const FloatFormat format = formatOf(type);
  const int one = 1 << format.mantissaBits;
  const int exponent = (code % signBit) / one;
  float value = std::ldexp(static_cast<float>(code % one + (exponent > 0 ? one : 0)),
                           std::max(exponent, 1) - format.bias - format.mantissaBits);
  if (value > format.largest) value = code % one == 0 ? format.overflow : kNan;
  return (code & signBit) != 0 ? -value : value;
}

class Minifloats final : public Constant {
 public:
  Minifloats(ConstantPtr codes, DataType type)
      : Constant(Element::F32, codes->dims()), codes_(std::move(codes)), type_(type) {
    for (int code = 0; code < 1 << bitsOf(type); ++code) table_[code] = decode(code, type);
  }

  void read(int64_t first, int64_t count, void* out) const override {
    std::vector<uint8_t> codes(static_cast<size_t>(count));
    codes_->read(first, count, codes.data());
    for (size_t i = 0; i < codes.size(); ++i) static_cast<float*>(out)[i] = table_[codes[i]];
  }
  void collectReads(int64_t first, int64_t count, std::vector<FileRange>& ranges) const override {
    codes_->collectReads(first, count, ranges);
  }
  uint64_t identity() const override { return Hash(nameOf(type_)).add(codes_->identity()).value(); }
  int cost() const override { return codes_->cost() + 1; }

 private:
  ConstantPtr codes_;
  DataType type_;
  std::array<float, 256> table_{};
};

// Veltkamp's splitting, which rounds to nearest even with nothing but F32 arithmetic.
Value* roundMantissa(Builder& build, Value* x, int bits) {
  Value* scaled = build.mul(x, std::ldexp(1.0F, 23 - bits) + 1);
  Value* rounded = build.sub(scaled, build.sub(scaled, x));
  // A GPU that computes in halves fails at that, and has rounded x to a half already.
  Value* error = build.unary(op::Abs, build.sub(rounded, x));
  return build.select(build.lessOrEqual(error, build.mul(build.unary(op::Abs, x), std::ldexp(1.0F, -bits))), rounded,
                      x);
}

Value* roundTo(Builder& build, Value* x, const FloatFormat& format, float overflow) {
  const auto exceeds = [&](Value* value, float bound) {
    return build.binary(op::Or, build.greater(value, bound), build.less(value, -bound));
  };
  Value* rounded = roundMantissa(build, x, format.mantissaBits);
  // Where the splitting would overflow, it is done at a smaller scale.
  Value* large = format.largest < 0x1p100F
                     ? x
                     : build.mul(roundMantissa(build, build.mul(x, 0x1p-32F), format.mantissaBits), 0x1p32F);
  rounded = build.select(exceeds(x, 0x1p100F), large, rounded);
  if (format.bias < 127) {
    // Below the normal range the spacing is fixed.
    const float step = std::ldexp(1.0F, 1 - format.bias - format.mantissaBits);
    Value* subnormal = build.mul(build.unary(op::Round, build.mul(x, 1 / step)), step);
    rounded = build.select(exceeds(x, std::ldexp(1.0F, 1 - format.bias)), rounded, subnormal);
  } else {
    rounded = build.select(exceeds(x, std::numeric_limits<float>::max()), x, rounded);
  }
  rounded = build.select(build.greater(rounded, format.largest), overflow, rounded);
  rounded = build.select(build.less(rounded, -format.largest), -overflow, rounded);
  return build.select(build.notEqual(x, x), x, rounded);
}

}  // namespace

ConstantPtr decodeMinifloats(const ConstantPtr& codes, DataType type) {
  return std::make_shared<Minifloats>(codes, type);
}

Value* roundToHalf(Builder& build, Value* x, DataType type) {
  return roundTo(build, x, formatOf(type), kFloatInfinity);
}

Value* roundToMinifloat(Builder& build, Value* x, DataType type, bool saturate) {
  const FloatFormat format = formatOf(type);
  Value* rounded = roundTo(build, x, format, saturate ? format.largest : format.overflow);
  // float4 has no NaN.
  return type == DataType::Float4E2M1 ? build.select(build.notEqual(x, x), 0.0F, rounded) : rounded;
}

}  // namespace tomnn::onnx
