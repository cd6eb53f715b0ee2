// Arithmetic on quantised tensors, done in floats. A constant that goes through `dequantize` keeps its codes.
#pragma once

#include <cstdint>
#include <functional>

#include "ops/builder.hpp"

namespace tomnn::compose {

// real = (code - zero) * scale. Both are floats, shaped as op::Dequantize wants them.
struct Quantization {
  Value* scale;
  Value* zero;
};

// A scale or zero point as floats that broadcast against x: a scalar if it has one element, along `axis` if it is a
// vector, and otherwise as it is.
Value* alongAxis(Builder& build, Value* parameter, Value* x, int64_t axis);
// The same for both. A null scale is 1, and a null zero point 0.
Quantization perAxis(Builder& build, Value* x, Value* scale, Value* zero, int64_t axis);
// Each entry serves `block` elements along the axis; the last block may be short.
Quantization perBlock(Builder& build, Value* x, Value* scale, Value* zero, int64_t axis, int64_t block);

// By default the codes use all the bits of their type.
Value* quantize(Builder& build, Value* x, const Quantization& quantization, Element to, int bits = 0);
Value* dequantize(Builder& build, Value* codes, const Quantization& quantization, int bits = 0);

// Spreads x's range, widened to include 0, over the codes of a U8.
Quantization fitToBytes(Builder& build, Value* x);

// Sums over such codes are about to be scaled back to floats, so they need be no more exact than floats are.
inline bool standsForFloats(const Value* codes) { return codes->producedBy(op::Quantize) != nullptr; }

// The I32 result of a function that is linear in `codes - zero`, and that sums `terms` products with 8-bit weights.
// Floats hold integers only up to 2^24, so it may be applied to a few bits of the codes at a time.
Value* integerSums(Builder& build, Value* codes, Value* zero, const Dim& terms,
                   const std::function<Value*(Value*)>& linear);

// Splits each byte along the last axis into numbers of `bits` bits, the lowest first. The result is F32.
Value* unpackBytes(Builder& build, Value* bytes, int bits);

}  // namespace tomnn::compose
