// Joining, cutting and reordering, in the ways that several frameworks have.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

Value* broadcastTo(Builder& build, Value* x, Value* shape);
Value* tile(Builder& build, Value* x, Value* repeats);
// Each bound has one element.
Value* range(Builder& build, Value* start, Value* limit, Value* step);
// Drops every axis of size 1. With an open size, the result's rank is unknown.
Value* squeezeAll(Builder& build, Value* x);
Value* reverse(Builder& build, Value* x, const Ints& axes);

// Along a new axis.
Value* stack(Builder& build, Values parts, int64_t axis);
Values unstack(Builder& build, Value* x, int64_t axis, int64_t count);
Values splitEvenly(Builder& build, Value* x, int64_t axis, int64_t count);
// One of the `count` sizes may be -1, for the rest.
Values splitBySizes(Builder& build, Value* x, int64_t axis, Value* sizes, int64_t count);

// Of [batch, channels, height, width]. Unless `blockFirst`, a block's position varies faster than the channel.
Value* depthToSpace(Builder& build, Value* x, int64_t block, bool blockFirst);
Value* spaceToDepth(Builder& build, Value* x, int64_t block, bool blockFirst);

}  // namespace tomnn::compose
