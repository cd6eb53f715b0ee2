// The tensors of a run. Their elements are always in row-major order; the runtime's layout is only a tag on them.
#pragma once

#include <cstdint>
#include <span>

#include "ir/op.hpp"
#include "support/hash.hpp"

namespace tomnn::check {

// The same elements under that tag. Unlike a Tensor, it has an identity that costs nothing.
ConstantPtr tagged(const ConstantPtr& elements, Layout layout);
// As `tagged`, but in memory, and keeping nothing alive that it was computed from.
ConstantPtr computed(const ConstantPtr& elements, Layout layout);
// NCHW when there is no tag.
Layout layoutOf(const Constant& tensor);

// Whether packing leaves each element where it is.
bool packsInPlace(const Constant& tensor);
ConstantPtr channelsLast(const ConstantPtr& tensor);
ConstantPtr channelsFirst(const ConstantPtr& tensor);

// Of floats in memory.
std::span<const float> floatsOf(const Constant& tensor);
// The largest finite magnitude.
float largestOf(std::span<const float> values);
// What an int64 is that was cast from NaN or an infinity.
inline constexpr int64_t kCastOfNan = INT64_MIN;
bool hasNans(const ConstantPtr& tensor);

// The same numbers on every host.
class Random {
 public:
  explicit Random(Hash seed) : state_(seed) {}
  uint64_t next() { return state_.add(1).value(); }
  // Between 0 and 1, and neither.
  float share() { return (static_cast<float>(next() >> 41) + 0.5F) * 0x1p-23F; }

 private:
  Hash state_;
};

// What a RandomUniform or a RandomNormal gives in a check: on both sides, the same numbers for the same shape.
ConstantPtr drawUniform(const Ints& dims, float low, float high);
ConstantPtr drawNormal(const Ints& dims, float mean, float deviation);

}  // namespace tomnn::check
