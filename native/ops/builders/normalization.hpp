// Normalisations that are not ops of their own. Channels are on axis 1.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// A vector with an entry for each channel, shaped to broadcast against a tensor of that rank.
Value* alongChannels(Builder& build, Value* vector, int64_t rank);

// Over the last `axes` axes. The scale and the bias may each be null, and broadcast to x.
Value* layerNorm(Builder& build, Value* x, int64_t axes, float epsilon, Value* scale, Value* bias, bool rms = false);
// Without a scale or a bias.
Value* groupNorm(Builder& build, Value* x, int64_t groups, float epsilon);

// x / (bias + scale * s) ^ power, where s sums the squares from `before` channels earlier to `after` later.
struct LocalResponse {
  int64_t before;
  int64_t after;
  float bias;
  float scale;
  float power;
};
Value* localResponseNorm(Builder& build, Value* x, const LocalResponse& response);

}  // namespace tomnn::compose
