// The option `alignDenormalizedValue`. Arithmetic on denormals is slow on many processors, and others read them as 0.
#pragma once

#include "ir/constant.hpp"

namespace tomnn {

// It keeps the floats' identity, so that weights that are also an embedding table are still stored once.
ConstantPtr withoutDenormals(ConstantPtr floats);

}  // namespace tomnn
