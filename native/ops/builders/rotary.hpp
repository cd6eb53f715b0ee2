// Rotary position embedding.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// Rotates pairs along x's last axis. `cos` and `sin` have an entry for each pair, and broadcast against x's other
// axes; elements past the pairs stay as they are. A pair is two neighbours when `interleaved`, and otherwise one
// element from each half.
Value* rotatePairs(Builder& build, Value* x, Value* cos, Value* sin, bool interleaved);

}  // namespace tomnn::compose
