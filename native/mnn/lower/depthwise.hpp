#pragma once

#include "ops/match.hpp"

namespace tomnn {

// Whether a Conv or ConvTranspose has one input and one output channel in each of several groups.
inline bool isDepthwise(const Node& conv) {
  const Type& weights = conv.operand(1)->type;
  return conv.get(attr::group) > 1 && weights.dim(0) == conv.get(attr::group) && weights.dim(1) == 1;
}

}  // namespace tomnn
