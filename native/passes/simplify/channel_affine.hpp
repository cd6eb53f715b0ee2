// Folding a per-channel scale and shift into a convolution's weights and bias.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

// The Conv or ConvTranspose with constant weights and bias that only `reader` reads through `value`; else null.
const Node* soleConvolution(const Value* value, const Node& reader);

// conv(x) * scale + shift, for vectors of one element a channel; either may be null. Returns null where that would make
// the file larger, by widening the weights or by copying shared ones.
Value* withChannelAffine(const Node& conv, const ConstantPtr& scale, const ConstantPtr& shift, Builder& build);

}  // namespace tomnn
