// Ops that compute where in an image to read or write.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

// The grid [N, sizes..., axes] that the matrices theta[N, axes, axes + 1] map the pixels to, for op::GridSample.
// `sizes` are i64 scalars.
Value* affineGrid(Builder& build, Value* theta, const Values& sizes, bool alignCorners);

// Sums patches x[N, C * kernel..., windows] into an image [N, C, sizes...]. `sizes` and `kernel` are i64 scalars.
Value* foldPatches(Builder& build, Value* x, const Values& sizes, const Values& kernel, const Window& window);

struct Deformation {
  Value* offsets;  // [N, groups * kernel... * axes, result sizes...]
  Value* mask;     // [N, groups * kernel..., result sizes...], or null.
  int64_t groups;
};

// A convolution whose taps are moved by offsets, and read between the pixels. `bias` may be null.
Value* deformableConv(Builder& build, Value* x, Value* weight, Value* bias, const Deformation& deformation,
                      const Window& window, int64_t group);

}  // namespace tomnn
