// Small steps that the expansions share.
#pragma once

#include <limits>

#include "ops/builder.hpp"

namespace tomnn {

inline constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kLargestFloat = std::numeric_limits<float>::max();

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

// Gives a step's output, and updates the states. `time` is a number where the steps are unrolled.
using ScanStep = std::function<Value*(Operand time, Values& states)>;
// Takes a step for each entry of the sequence's first axis: unrolled up to `unrollLimit`, else as a Loop. Returns the
// stacked outputs, then the last states.
Values scanSteps(Builder& build, Value* sequence, int64_t unrollLimit, bool backwards, Values states,
                 const ScanStep& step);
// The entry of a sequence at such a time.
Value* entryAtTime(Builder& build, Value* sequence, Operand time);

// Applies `step` to the carried values `count` times: unrolled when that is a constant up to `unrollLimit`, else as a
// Loop. The step gets its number.
Values repeatSteps(Builder& build, Value* count, int64_t unrollLimit, Values carried, const Builder::LoopBody& step);

}  // namespace tomnn
