// Arithmetic on shapes that may be open, and on axes that may be known only at run time.
#pragma once

#include <optional>

#include "ops/builder.hpp"

namespace tomnn::compose {

// The elements of an integer or boolean value, if they are known at conversion time.
std::optional<Ints> knownInts(const Value* x);
// The same for a value of one element.
std::optional<int64_t> knownInt(const Value* x);
// from, from + 1, ..., to - 1
Ints axisRange(int64_t from, int64_t to);
// A tensor of one element, without its axes.
Value* toScalar(Builder& build, Value* x);
// The product of the sizes of the axes [from, to), as an i64 scalar.
Value* countOf(Builder& build, Value* x, int64_t from, int64_t to);
// Merges `axis` and all after it into one.
Value* mergeAxesFrom(Builder& build, Value* x, int64_t axis);
// Counts negative positions back from `size`.
Value* wrapNegative(Builder& build, Value* positions, Operand size);

// The functions below take `axes` as a run-time vector, whose entries may be negative.

// bool[rank]: whether each axis is listed.
Value* axisMask(Builder& build, Value* axes, int64_t rank);
// i64[rank]: values[i] at axes[i], and `fallback` for the axes that are not listed.
Value* spreadOverAxes(Builder& build, Value* values, Value* axes, int64_t rank, int64_t fallback);
// These two need to know how many axes there are.
Value* squeezeAt(Builder& build, Value* x, Value* axes);
Value* unsqueezeAt(Builder& build, Value* x, Value* axes);
// x as [before, size of the axis, after], for one axis.
Value* splitAround(Builder& build, Value* x, Value* axis);

}  // namespace tomnn::compose
