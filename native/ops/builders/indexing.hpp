// Reading and writing at positions that a tensor gives, in the ways that several frameworks have. Unless it says
// otherwise, an index may be of any integer type, and is not negative.
#pragma once

#include <string>

#include "ops/builder.hpp"

namespace tomnn::compose {

// The positions in a vector whose elements are not 0 or false.
Value* placesOf(Builder& build, Value* mask);
Value* gatherND(Builder& build, Value* x, Value* indexes);
// The first `batch` axes of x and of the indexes go together. A negative count is from the indexes' rank.
Value* gatherInBatches(Builder& build, Value* x, Value* indexes, int64_t axis, int64_t batch);
// `filler` in that shape, but for the values at the indexes, which are rows of coordinates or plain positions.
Value* sparseToDense(Builder& build, Value* indexes, Value* shape, Value* values, Value* filler);
// Whether each of `depth` positions along a new axis is the index.
Value* oneHot(Builder& build, Value* indexes, Operand depth, int64_t axis);
// Reverses the first `lengths[i]` steps of each entry i of the batch.
Value* reverseSequences(Builder& build, Value* x, Value* lengths, int64_t batchAxis, int64_t timeAxis);
// How many of the boundaries each element reaches, as i32.
Value* bucketize(Builder& build, Value* x, const Floats& boundaries);

// Combines the rows of x that have the same segment, as op::ScatterND does. A negative segment is dropped, one without
// rows is `empty`, and a null `count` reaches to the largest.
Value* reduceSegments(Builder& build, Value* x, Value* segments, Value* count, const std::string& reduction,
                      Operand empty);

// i64[rows, columns] of x's last two axes: how far each element is above the main diagonal.
Value* diagonalOffsets(Builder& build, Value* x);
// Zeros below the diagonal at that offset, or else above it.
Value* triangle(Builder& build, Value* x, Operand offset, bool keepsUpper);
// bool[rows, columns]
Value* mainDiagonal(Builder& build, Operand rows, Operand columns);

}  // namespace tomnn::compose
