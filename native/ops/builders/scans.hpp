// Running results along an axis, and what is counted with them.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

// Each element combined with all before it. `combine` must be associative. An open axis takes a Loop.
Value* cumulative(Builder& build, Value* x, int64_t axis, const std::function<Value*(Value*, Value*)>& combine);
Value* cumulative(Builder& build, Value* x, int64_t axis, const OpDef& op);
Value* logAddExp(Builder& build, Value* a, Value* b);

// For each of `count` positions, how many of the ascending `bounds` it has reached. None of them exceeds `count`.
Value* boundsReached(Builder& build, Value* bounds, Value* count);
// Each position of `counts`, that many times.
Value* repeatedPositions(Builder& build, Value* counts);

}  // namespace tomnn::compose
