// Ops on values of [batch, spatial axes..., channels], built as channels-first ops between two transposes.
// For SAME padding set a Window's `same`; VALID is no padding.
#pragma once

#include "ops/expansions/pooling.hpp"
#include "ops/expansions/resize.hpp"

namespace tomnn::compose {

// For a value with that many spatial axes. Its rank need not be known.
Value* toChannelsFirst(Builder& build, Value* x, size_t spatialAxes);
Value* toChannelsLast(Builder& build, Value* x, size_t spatialAxes);

// In all three, `bias` may be null.
// The weights are as for op::Conv: [O, I / group, kernel...]. The groups follow from x's channels.
Value* convLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window);
// The weights are [kernel..., channels, multiplier].
Value* depthwiseConvLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window);
// The gradient of a convolution with that window over an input of `shape`, a channels-last integer vector that may be
// known only at run time. The weights are as for op::ConvTranspose: [I, O, kernel...].
Value* convTransposeLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window, Value* shape);

// op::MaxPool or op::AveragePool.
Value* poolLast(Builder& build, const OpDef& op, Value* x, const Pooling& pooling);

// To `size`, an integer vector of height and width. `mode` is a Resampling's; only "nearest" keeps an integer type.
Value* resizeLast(Builder& build, Value* x, Value* size, std::string_view mode, bool alignCorners, bool halfPixel);

// `block` has an entry for each spatial axis, and any number of axes may follow those. `pads` and `crops` are
// integers of [spatial axes, 2], and may be known only at run time.
Value* spaceToBatch(Builder& build, Value* x, const Ints& block, Value* pads);
Value* batchToSpace(Builder& build, Value* x, const Ints& block, Value* crops);

// Of [batch, height, width, channels], where a block's position varies slower than the channel.
Value* spaceToDepthLast(Builder& build, Value* x, int64_t block);
Value* depthToSpaceLast(Builder& build, Value* x, int64_t block);

// Pads every axis by the rows of `pads`, integers of [rank, 2]. The value and the mode are as for op::Pad.
Value* padByPairs(Builder& build, Value* x, Value* pads, Operand value = 0, std::string_view mode = "constant");

}  // namespace tomnn::compose
