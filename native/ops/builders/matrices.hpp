// Linear algebra on the matrices in a tensor's last two axes. Eliminations take a step a row, so they suit small ones.
#pragma once

#include "ops/builder.hpp"

namespace tomnn::compose {

Value* determinant(Builder& build, Value* x);
// The x with a x = b. The leading axes broadcast.
Value* solve(Builder& build, Value* a, Value* b);
Value* inverse(Builder& build, Value* x);
// The lower factor, from the lower triangle.
Value* cholesky(Builder& build, Value* x);

// A positive offset is above the main diagonal.
Value* diagonal(Builder& build, Value* x, int64_t offset);
// x with that diagonal replaced by the vectors in the last axis of `entries`.
Value* withDiagonal(Builder& build, Value* x, Value* entries, int64_t offset);
// Square matrices of zeros around them.
Value* diagonalMatrix(Builder& build, Value* entries, int64_t offset);

// Of vectors of three elements along the axis.
Value* cross(Builder& build, Value* a, Value* b, int64_t axis);

}  // namespace tomnn::compose
