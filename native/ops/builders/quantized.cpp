#include "ops/builders/quantized.hpp"

#include <numeric>

#include "ops/constants/recipes.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::compose {
namespace {

int bitsUsed(Element element, int bits) { return bits != 0 ? bits : 8 * static_cast<int>(sizeOf(element)); }

// These two widen a constant at once. Folding would find that too costly, and so never reach the weight behind it.
Value* asFloats(Builder& build, Value* parameter) {
  const ConstantPtr known = parameter->constant();
  if (!known || isFloat(known->element())) return build.cast(parameter, Element::F32);
  return build.constant(recipe::cast(known, Element::F32));
}

Value* broadcastTo(Builder& build, Value* parameter, Value* other) {
  if (other->type.hasRank() && other->type.rank() == 0) return parameter;
  const ConstantPtr known = parameter->constant();
  if (!known || !known->dims().empty() || !other->type.isStatic()) {
    return build.expand(parameter, {build.shapeOf(other)});
  }
  return build.constant(recipe::broadcasted(known, other->type.staticDims()));
}

Quantization ofOneShape(Builder& build, Value* scale, Value* zero) {
  if (sameShape(scale->type, zero->type)) return {scale, zero};
  scale = broadcastTo(build, scale, zero);
  return {scale, broadcastTo(build, zero, scale)};
}

// How many bits of the codes can be taken at once, for the sums to stay exact.
int exactBits(int64_t terms) {
  constexpr int64_t kExactTerms = (int64_t{1} << 24) / 255;
  int bits = 8;
  while (bits > 1 && terms > kExactTerms >> bits) --bits;
  return bits;
}

}  // namespace

Value* alongAxis(Builder& build, Value* parameter, Value* x, int64_t axis) {
  parameter = asFloats(build, parameter);
  const int64_t given = parameter->type.rank();
  if (given == 0) return parameter;
  if (parameter->type.count() == 1) return build.reshape(parameter, {});
  const int64_t rank = x->type.rank();
  require(given <= rank, "the scales or zero points ", describe(parameter->type), " do not fit ", describe(x->type));
  Ints added(rank - given);
  std::iota(added.begin(), added.end(), 0);
  if (given == 1) {
    axis = checkedAxis(axis, rank);
    require(!conflict(parameter->type.dim(0), x->type.dim(axis)), "the scales or zero points ",
            describe(parameter->type), " do not fit axis ", axis, " of ", describe(x->type));
    for (int64_t& position : added) position += position >= axis ? 1 : 0;
  }
  return added.empty() ? parameter : build.unsqueeze(parameter, added);
}

Quantization perAxis(Builder& build, Value* x, Value* scale, Value* zero, int64_t axis) {
  return ofOneShape(build, scale != nullptr ? alongAxis(build, scale, x, axis) : build.scalar(Element::F32, 1),
                    zero != nullptr ? alongAxis(build, zero, x, axis) : build.scalar(Element::F32, 0));
}

Quantization perBlock(Builder& build, Value* x, Value* scale, Value* zero, int64_t axis, int64_t block) {
  require(block > 0 && scale->type.rank() == x->type.rank(), "the scales ", describe(scale->type),
          " are not those of blocks of ", block, " in ", describe(x->type));
  axis = checkedAxis(axis, x->type.rank());
  const Dim size = x->type.dim(axis);
  require(!size.isStatic() || !conflict(scale->type.dim(axis), ceilDiv(size.value(), block)), "the scales ",
          describe(scale->type), " are not those of blocks of ", block, " in ", describe(x->type));
  const Quantization given =
      ofOneShape(build, scale, zero != nullptr ? asFloats(build, zero) : build.scalar(Element::F32, 0));

  // Blocks must be equal, so a short last one makes all of them smaller.
  const int64_t equal = size.isStatic() ? std::gcd(size.value(), block) : 1;
  if (equal == block) return given;
  Value* owners = build.div(build.iota(build.div(build.dim(x, axis), equal)), block / equal);
  return {build.gather(given.scale, owners, axis), build.gather(given.zero, owners, axis)};
}

Value* quantize(Builder& build, Value* x, const Quantization& quantization, Element to, int bits) {
  bits = bitsUsed(to, bits);
  if (isFloat(to) || to == Element::Bool || bits > 16) {
    fail(Code::UnsupportedType, cat("quantising to ", nameOf(to), " is not supported"));
  }
  const int64_t codes = int64_t{1} << bits;
  const int64_t lowest = isSigned(to) ? -codes / 2 : 0;
  return build.apply(
      op::Quantize, {x, quantization.scale, quantization.zero},
      {{attr::to, std::string(nameOf(to))}, {attr::lowestCode, lowest}, {attr::highestCode, lowest + codes - 1}});
}

Value* dequantize(Builder& build, Value* codes, const Quantization& quantization, int bits) {
  return build.apply(op::Dequantize, {codes, quantization.scale, quantization.zero},
                     {{attr::bits, bitsUsed(codes->type.element, bits)}});
}

Quantization fitToBytes(Builder& build, Value* x) {
  Value* flat = build.reshape(x, {-1});
  Value* low = build.min(build.reduce(op::ReduceMin, flat, {0}, false), 0);
  Value* range = build.sub(build.max(build.reduce(op::ReduceMax, flat, {0}, false), 0), low);
  Value* scale = build.select(build.greater(range, 0), build.div(range, 255), 1);
  return {scale, build.unary(op::Round, build.min(build.div(build.unary(op::Neg, low), scale), 255))};
}

Value* integerSums(Builder& build, Value* codes, Value* zero, const Dim& terms,
                   const std::function<Value*(Value*)>& linear) {
  Value* rest = dequantize(build, codes, ofOneShape(build, build.scalar(Element::F32, 1), zero));
  if (standsForFloats(codes)) return build.cast(linear(rest), Element::I32);

  constexpr int64_t kAssumedTerms = 4096;
  if (!terms.isStatic() || terms.value() > 8 * kAssumedTerms) {
    build.remark(Severity::Warning, Code::RuntimeLimit,
                 "the runtime sums integer products as floats, so sums of many thousands of them may be rounded");
  }
  const int bits = exactBits(terms.isStatic() ? terms.value() : kAssumedTerms);
  Value* total = nullptr;
  for (int shift = 0; shift < 8; shift += bits) {
    Value* digit = rest;
    if (shift + bits < 8) {
      rest = build.unary(op::Floor, build.div(digit, 1 << bits));
      digit = build.sub(digit, build.mul(rest, 1 << bits));
    }
    Value* sums = build.cast(linear(digit), Element::I32);
    total = total == nullptr ? sums : build.add(total, build.mul(sums, 1 << shift));
  }
  return total;
}

Value* unpackBytes(Builder& build, Value* bytes, int bits) {
  Value* numbers = build.cast(bytes, Element::F32);
  if (bits == 8) return numbers;
  const int64_t rank = bytes->type.rank();
  const int perByte = 8 / bits;
  Floats shifts;
  for (int shift = 0; shift < 8; shift += bits) shifts.push_back(1.0F / static_cast<float>(1 << shift));
  Value* shifted = build.unary(op::Floor, build.mul(build.unsqueeze(numbers, {rank}), build.floats({perByte}, shifts)));
  Value* higher = build.mul(build.unary(op::Floor, build.div(shifted, 1 << bits)), 1 << bits);
  return build.reshape(build.sub(shifted, higher),
                       {build.shapeOf(bytes, 0, rank - 1), build.mul(build.dim(bytes, rank - 1), perByte)});
}

}  // namespace tomnn::compose
