#include "ops/builders/indexing.hpp"

#include "ops/builders/shapes.hpp"
#include "ops/inference.hpp"

namespace tomnn::compose {

Value* placesOf(Builder& build, Value* mask) { return build.squeeze(build.unary(op::NonZero, mask), {1}); }

Value* gatherND(Builder& build, Value* x, Value* indexes) {
  return build.apply(op::GatherND, {x, build.cast(indexes, Element::I64)}, {{attr::nonNegative, true}});
}

// The batch axes are merged with the gathered one, and each batch entry's indexes are moved to its part of that.
Value* gatherInBatches(Builder& build, Value* x, Value* indexes, int64_t axis, int64_t batch) {
  if (batch < 0) batch += indexes->type.rank();
  if (batch == 0) return build.gather(x, indexes, axis);
  const int64_t rank = x->type.rank();
  const int64_t indexRank = indexes->type.rank();
  axis = checkedAxis(axis, rank);
  require(batch > 0 && batch <= axis && batch <= indexRank, "there cannot be ", batch, " batch axes");
  x = build.moveAxis(x, axis, batch);
  Value* starts = build.mul(build.iota(countOf(build, x, 0, batch)), build.dim(x, batch));
  starts = build.unsqueeze(build.reshape(starts, {build.shapeOf(x, 0, batch)}), axisRange(batch, indexRank));
  Value* rows = build.reshape(x, {countOf(build, x, 0, batch + 1), build.shapeOf(x, batch + 1, rank)});
  Value* result = build.gather(rows, build.add(starts, build.cast(indexes, Element::I64)), 0);
  for (int64_t i = 0; i < axis - batch; ++i) result = build.moveAxis(result, indexRank + i, batch + i);
  return result;
}

Value* sparseToDense(Builder& build, Value* indexes, Value* shape, Value* values, Value* filler) {
  indexes = build.cast(indexes, Element::I64);
  if (indexes->type.rank() < 2) indexes = build.reshape(indexes, {-1, 1});
  Value* dense = build.expand(toScalar(build, filler), {shape});
  return build.scatterND(dense, indexes, build.expand(values, {build.dim(indexes, 0)}));
}

Value* oneHot(Builder& build, Value* indexes, Operand depth, int64_t axis) {
  const int64_t rank = indexes->type.rank() + 1;
  axis = checkedAxis(axis, rank);
  Value* classes = build.unsqueeze(build.iota(depth), axisRange(1, rank - axis));
  return build.equal(build.unsqueeze(build.cast(indexes, Element::I64), {axis}), classes);
}

Value* reverseSequences(Builder& build, Value* x, Value* lengths, int64_t batchAxis, int64_t timeAxis) {
  const int64_t batch = checkedAxis(batchAxis, x->type.rank());
  const int64_t time = checkedAxis(timeAxis, x->type.rank());
  require(batch != time, "the batch and the time cannot be the same axis");
  x = build.moveAxis(x, batch, 0);
  const int64_t axis = time < batch ? time + 1 : time;
  lengths = build.unsqueeze(build.list({lengths}), {1});
  Value* steps = build.iota(build.dim(x, axis));
  Value* sources = build.select(build.less(steps, lengths), build.sub(build.sub(lengths, 1), steps), steps);
  return build.moveAxis(gatherInBatches(build, x, sources, axis, 1), 0, batch);
}

Value* bucketize(Builder& build, Value* x, const Floats& boundaries) {
  x = build.unsqueeze(build.cast(x, Element::F32), {-1});
  Value* isReached = build.greaterOrEqual(x, build.floats({std::ssize(boundaries)}, boundaries));
  return build.reduce(op::ReduceSum, build.cast(isReached, Element::I32), {-1}, false);
}

// Rows whose segment is negative go to a spare one.
Value* reduceSegments(Builder& build, Value* x, Value* segments, Value* count, const std::string& reduction,
                      Operand empty) {
  const int64_t leading = segments->type.rank();
  segments = build.cast(segments, Element::I64);
  count = count != nullptr ? build.cast(toScalar(build, count), Element::I64)
                           : build.add(build.reduce(op::ReduceMax, build.list({-1, segments}), {0}, false), 1);
  Value* rest = build.shapeOf(x, leading, x->type.rank());
  Value* places = build.unsqueeze(build.select(build.less(segments, 0), count, segments), {leading});
  Value* all = build.scatterND(build.fill({build.add(count, 1), rest}, x->type.element, empty), places, x, reduction);
  return build.slice(all, 0, 0, count);
}

Value* diagonalOffsets(Builder& build, Value* x) {
  return build.sub(build.iota(build.dim(x, -1)), build.unsqueeze(build.iota(build.dim(x, -2)), {1}));
}

Value* triangle(Builder& build, Value* x, Operand offset, bool keepsUpper) {
  Value* offsets = diagonalOffsets(build, x);
  return build.select(keepsUpper ? build.greaterOrEqual(offsets, offset) : build.lessOrEqual(offsets, offset), x, 0);
}

Value* mainDiagonal(Builder& build, Operand rows, Operand columns) {
  return build.equal(build.unsqueeze(build.iota(rows), {1}), build.iota(columns));
}

}  // namespace tomnn::compose
