// Ops that are built around the pools.
#pragma once

#include "ops/expansions/pooling.hpp"

namespace tomnn {

// op::MaxPool or op::AveragePool, of floats or small integers. With `oddFirst`, a `same` window has its odd element of
// padding at the beginning.
Value* pool(Builder& build, const OpDef& op, Value* x, Pooling pooling, bool oddFirst = false);
// The p-norm of each window.
Value* normPool(Builder& build, Value* x, Pooling pooling, float p, bool oddFirst = false);

// Where in the flattened x each window's first maximum is. With `columnMajor` the spatial axes are flattened in
// reverse.
Value* maxPoolIndexes(Builder& build, Value* x, const Pooling& pooling, bool oddFirst, bool columnMajor);
// The shape that a pool's result, x, came from, if no element was left over.
Value* unpooledShape(Builder& build, Value* x, const Pooling& pooling);
// Zeros of that shape, with x's elements at the flat indexes.
Value* maxUnpool(Builder& build, Value* x, Value* indexes, Value* shape);

}  // namespace tomnn
