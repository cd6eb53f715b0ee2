// Constants that are computed from others when they are read, a tile at a time. Making one reads nothing large.
#pragma once

#include <cstdint>

#include "ir/constant.hpp"
#include "kernels/elementwise.hpp"

namespace tomnn::recipe {

// These keep the source's encoding where it can be kept.
ConstantPtr reshaped(const ConstantPtr& source, Ints dims);
ConstantPtr transposed(const ConstantPtr& source, const Ints& perm);
// `count` elements of one axis, from `start` in steps of `step`.
ConstantPtr sliced(const ConstantPtr& source, int64_t axis, int64_t start, int64_t count, int64_t step = 1);
ConstantPtr concatenated(const std::vector<ConstantPtr>& parts, int64_t axis);

ConstantPtr broadcasted(const ConstantPtr& source, const Ints& dims);
// Element [i...] is the source's element at offset + sum(i * strides).
ConstantPtr strided(const ConstantPtr& source, Ints dims, int64_t offset, const Ints& strides);
Ints rowMajorStrides(const Ints& dims);

ConstantPtr cast(const ConstantPtr& source, Element to);
ConstantPtr saturatedToInt32(const ConstantPtr& integers);
ConstantPtr unary(kernels::Unary function, const ConstantPtr& source);
// Of floats, with broadcasting.
ConstantPtr binary(kernels::Binary function, const ConstantPtr& a, const ConstantPtr& b);
// [m, k] by [k, n].
ConstantPtr matrixProduct(const ConstantPtr& a, const ConstantPtr& b);

// F32 constants over other stored types: U16 bit patterns for the first two, U64 for doubles.
ConstantPtr fromHalves(const ConstantPtr& bits);
ConstantPtr fromBfloat16(const ConstantPtr& bits);
ConstantPtr fromDoubles(const ConstantPtr& bits);
// Rounds floats to halves, and keeps them as such.
ConstantPtr roundedToHalf(const ConstantPtr& source);
// Integers of 2 or 4 bits from packed bytes, lowest bits first, as I8 or U8.
ConstantPtr unpacked(const ConstantPtr& bytes, int bits, Element element, Ints dims);
// (codes - zeros) * scales, remembered as an Encoding. The codes are I8 or U8 and use `bits` bits; the scales and zeros
// are as for op::Dequantize.
ConstantPtr dequantized(const ConstantPtr& codes, const ConstantPtr& scales, const ConstantPtr& zeros, int bits);
// The same elements without their encoding.
ConstantPtr decoded(const ConstantPtr& source);
// Each entry of `blocks` repeated so that they fill `dims`.
ConstantPtr spread(const ConstantPtr& blocks, const Ints& dims);

ConstantPtr filled(Ints dims, float value);
// Whether every element is exactly `value`. It stops at the first that is not.
bool isSplat(const Constant& constant, float value);

}  // namespace tomnn::recipe
