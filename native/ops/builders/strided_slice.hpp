// Slicing as NumPy's indexing does it, spelt with bounds and masks.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// Bit i of a mask is about entry i of the bounds.
struct SliceMasks {
  int64_t begin = 0;     // The entry has no start.
  int64_t end = 0;       // It has no end.
  int64_t ellipsis = 0;  // It stands for all the axes that the others leave.
  int64_t newAxis = 0;   // It adds an axis of size 1.
  int64_t shrink = 0;    // It takes the element at its start, and drops the axis.
};

// `begin` and `end` are integer vectors with an entry for each stride, and may be known only at run time.
Value* stridedSlice(Builder& build, Value* x, Value* begin, Value* end, const Ints& strides, const SliceMasks& masks);

// `size` elements from `begin` along every axis, where a size of -1 takes the rest.
Value* sliceBySize(Builder& build, Value* x, Value* begin, Value* size);

// One entry of an integer vector, as an i64 scalar. It is a constant if that entry is known, even if others are not.
Value* entryOf(Builder& build, Value* vector, int64_t index);

}  // namespace tomnn::compose
