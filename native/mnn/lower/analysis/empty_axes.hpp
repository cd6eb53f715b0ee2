// Which open sizes can be 0. One that a convolution or a pool slides along cannot, since those take no empty image.
#pragma once

#include <cstdint>

#include "ir/graph.hpp"

namespace tomnn {

// For a value of known rank, once convolutions and pools are lowered.
bool mayBeEmpty(const Value* x, int64_t axis);

}  // namespace tomnn
