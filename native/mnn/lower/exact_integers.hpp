// Integer arithmetic as reductions, which every backend computes in integers.
#pragma once

#include "ops/builder.hpp"

namespace tomnn {

// Reduces the two operands, broadcast and stacked, with ReduceSum or ReduceProd.
inline Value* reducedPair(const OpDef& reduction, Value* a, Value* b, Builder& build) {
  if (!sameShape(a->type, b->type)) {
    if (b->type.shape != Dims{}) a = build.expand(a, {build.shapeOf(b)});
    b = build.expand(b, {build.shapeOf(a)});
  }
  return build.reduce(reduction, build.concat({build.unsqueeze(a, {0}), build.unsqueeze(b, {0})}, 0), {0}, false);
}

}  // namespace tomnn
