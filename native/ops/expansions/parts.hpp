// Small steps that the expansions share.
#pragma once

#include <limits>

#include "ops/builder.hpp"

namespace tomnn {

inline constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();

// For an operand that can have but one rank: states it, if it is not known.
Value* assumeRank(Builder& build, Value* x, int64_t rank);
Value* realDim(Builder& build, Value* x, int64_t axis);  // A float scalar.
Value* realIota(Builder& build, Operand count);
// Entry `index` of an axis, without that axis.
Value* entryAt(Builder& build, Value* x, int64_t axis, int64_t index);
// Adds axes of size 1 around x's, which then start at `axis` of `rank`.
Value* placeAt(Builder& build, Value* x, int64_t axis, int64_t rank);
// Pads one axis with a constant.
Value* padAxis(Builder& build, Value* x, int64_t axis, Operand before, Operand after, Operand value);
// Keys' cubic convolution kernel, with the parameter `a`, at distances that are not negative.
Value* cubicWeight(Builder& build, Value* distance, float a);

// Applies `step` to the carried values `count` times: unrolled when that is a constant up to `unrollLimit`, else as a
// Loop. The step gets its number.
Values repeatSteps(Builder& build, Value* count, int64_t unrollLimit, Values carried, const Builder::LoopBody& step);

}  // namespace tomnn
