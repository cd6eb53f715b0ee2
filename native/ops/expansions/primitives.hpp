// Primitive ops spelt with simpler ones: their evaluation, and their lowering where the runtime has no exact kernel.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

Values expandLayerNorm(Builder& build, const Values& operands, const Attributes& attributes);
// As x * scale + shift, which fold to one value for each channel when the statistics are constant.
Values expandBatchNorm(Builder& build, const Values& operands, const Attributes& attributes);
Values expandQuantize(Builder& build, const Values& operands, const Attributes& attributes);
Values expandDequantize(Builder& build, const Values& operands, const Attributes& attributes);

}  // namespace tomnn
