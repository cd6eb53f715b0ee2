// Ops that read or write at positions that a tensor gives.
#include <limits>

#include "import/tflite/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/builders/unique.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

using compose::toScalar;

Value* indexesAt(LiteNode& node, Builder& build, size_t input) { return build.cast(node.input(input), Element::I64); }

Value* scatter(Builder& build, Value* x, Value* indexes, Value* updates, const char* reduction) {
  return build.scatterND(x, indexes, updates, reduction);
}

// The batch axes are merged with the gathered one, and each batch entry's indexes are moved to its part of that.
Value* importGather(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* indexes = node.input(1);
  int64_t axis = node.options("Gather").integer("axis");
  int64_t batch = node.options("Gather").integer("batch_dims");
  if (batch < 0) batch += indexes->type.rank();
  if (batch == 0) return build.gather(x, indexes, axis);
  const int64_t rank = x->type.rank();
  const int64_t indexRank = indexes->type.rank();
  axis = checkedAxis(axis, rank);
  require(batch > 0 && batch <= axis && batch <= indexRank, "there cannot be ", batch, " batch axes");
  Value* starts = build.mul(build.iota(compose::countOf(build, x, 0, batch)), build.dim(x, axis));
  starts = placeAt(build, build.reshape(starts, {build.shapeOf(x, 0, batch)}), 0, indexRank);
  x = build.moveAxis(x, axis, batch);
  Value* rows = build.reshape(x, {-1, build.shapeOf(x, batch + 1, rank)});
  Value* taken = build.gather(rows, build.add(indexesAt(node, build, 1), starts), 0);
  for (int64_t i = 0; i < axis - batch; ++i) taken = build.moveAxis(taken, indexRank + i, batch + i);
  return taken;
}

Value* importEmbeddingLookup(LiteNode& node, Builder& build) { return build.gather(node.input(1), node.input(0), 0); }

Value* importGatherNd(LiteNode& node, Builder& build) {
  return build.apply(op::GatherND, {node.input(0), indexesAt(node, build, 1)}, {{attr::nonNegative, true}});
}

Value* importScatterNd(LiteNode& node, Builder& build) {
  Value* updates = node.input(1);
  const bool isMask = updates->type.element == Element::Bool;
  if (isMask) updates = build.cast(updates, Element::I32);
  return scatter(build, build.fill({node.input(2)}, updates->type.element, 0), indexesAt(node, build, 0), updates,
                 "add");
}

Value* importSparseToDense(LiteNode& node, Builder& build) {
  Value* indexes = indexesAt(node, build, 0);
  if (indexes->type.rank() < 2) indexes = build.reshape(indexes, {-1, 1});
  Value* background = build.expand(toScalar(build, node.input(3)), {node.input(1)});
  return scatter(build, background, indexes, build.expand(node.input(2), {build.dim(indexes, 0)}), "none");
}

// Entries with a negative segment go to one more, which is dropped.
Value* reduceSegments(LiteNode& node, Builder& build, Value* count, const char* reduction, Operand empty) {
  Value* x = node.input(0);
  Value* segments = indexesAt(node, build, 1);
  Value* entry = build.shapeOf(x, segments->type.rank(), x->type.rank());
  segments = build.reshape(build.select(build.less(segments, 0), count, segments), {-1, 1});
  Value* reduced = scatter(build, build.fill({build.add(count, 1), entry}, x->type.element, empty), segments,
                           build.reshape(x, {build.dim(segments, 0), entry}), reduction);
  return build.slice(reduced, 0, 0, count);
}

Value* reduceUnsorted(LiteNode& node, Builder& build, const char* reduction, Operand empty) {
  return reduceSegments(node, build, toScalar(build, indexesAt(node, build, 2)), reduction, empty);
}

Value* importSegmentSum(LiteNode& node, Builder& build) {
  Value* count = build.add(build.reduce(op::ReduceMax, build.list({-1, node.input(1)}), {0}, false), 1);
  return reduceSegments(node, build, count, "add", 0);
}

Value* importUnsortedSum(LiteNode& node, Builder& build) { return reduceUnsorted(node, build, "add", 0); }
Value* importUnsortedProd(LiteNode& node, Builder& build) { return reduceUnsorted(node, build, "mul", 1); }

Value* importUnsortedMax(LiteNode& node, Builder& build) {
  const bool isReal = isFloat(node.input(0)->type.element);
  return reduceUnsorted(node, build, "max",
                        isReal ? Operand(std::numeric_limits<float>::lowest()) : Operand(INT32_MIN));
}

Value* importUnsortedMin(LiteNode& node, Builder& build) {
  const bool isReal = isFloat(node.input(0)->type.element);
  return reduceUnsorted(node, build, "min", isReal ? Operand(std::numeric_limits<float>::max()) : Operand(INT32_MAX));
}

// One axis after another, the update is spread over x's size. The starts are clamped so that it fits.
Value* importDynamicUpdateSlice(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* update = node.input(1);
  const int64_t rank = x->type.rank();
  require(update->type.rank() == rank && node.input(2)->type.count() == rank, "the update and its start do not fit ",
          describe(x->type));
  Value* covered = nullptr;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (update->type.dim(axis) == x->type.dim(axis)) continue;
    Value* size = build.dim(update, axis);
    Value* start = build.clamp(compose::entryOf(build, node.input(2), axis), 0, build.sub(build.dim(x, axis), size));
    Value* positions = build.sub(build.iota(build.dim(x, axis)), start);
    Value* inside = build.clamp(positions, 0, build.sub(size, 1));
    if (update->type.dim(axis) != 1) update = build.gather(update, inside, axis);
    Value* here = placeAt(build, build.equal(positions, inside), axis, rank);
    covered = covered != nullptr ? build.binary(op::And, covered, here) : here;
  }
  return covered != nullptr ? build.select(covered, update, x) : update;
}

Value* importOneHot(LiteNode& node, Builder& build) {
  const int64_t rank = node.input(0)->type.rank() + 1;
  const int64_t axis = checkedAxis(node.options("OneHot").integer("axis"), rank);
  Value* classes = placeAt(build, build.iota(toScalar(build, node.input(1))), axis, rank);
  return build.select(build.equal(build.unsqueeze(indexesAt(node, build, 0), {axis}), classes),
                      toScalar(build, node.input(2)), toScalar(build, node.input(3)));
}

Value* isDiagonal(Builder& build, Value* rows, Value* columns) {
  return build.equal(build.unsqueeze(build.iota(rows), {1}), build.iota(columns));
}

Value* importMatrixDiag(LiteNode& node, Builder& build) {
  Value* size = build.dim(node.input(0), -1);
  return build.select(isDiagonal(build, size, size), build.unsqueeze(node.input(0), {-1}), 0);
}

Value* importMatrixSetDiag(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* rows = build.dim(x, -2);
  Value* nearest = build.min(build.iota(rows), build.sub(build.dim(node.input(1), -1), 1));
  Value* diagonal = build.unsqueeze(build.gather(node.input(1), nearest, -1), {-1});
  return build.select(isDiagonal(build, rows, build.dim(x, -1)), diagonal, x);
}

Value* importReverseSequence(LiteNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t rank = x->type.rank();
  const int64_t time = checkedAxis(node.options("ReverseSequence").integer("seq_dim"), rank);
  const int64_t batch = checkedAxis(node.options("ReverseSequence").integer("batch_dim"), rank);
  require(node.input(1)->type.rank() == 1, "the lengths must be a vector");
  Value* steps = placeAt(build, build.iota(build.dim(x, time)), time, rank);
  Value* mirrored = build.sub(build.sub(placeAt(build, indexesAt(node, build, 1), batch, rank), 1), steps);
  Value* sources = build.expand(build.select(build.less(mirrored, 0), steps, mirrored), {build.shapeOf(x)});
  return build.apply(op::GatherElements, {x, sources}, {{attr::axis, time}, {attr::nonNegative, true}});
}

Value* importWhere(LiteNode& node, Builder& build) {
  return build.unary(op::NonZero, build.cast(node.input(0), Element::Bool));
}

Values importUnique(LiteNode& node, Builder& build) {
  const Distinct distinct = unique(build, node.input(0), 0, false);
  return {distinct.values, distinct.inverse};
}

}  // namespace

OpRows indexingOps() {
  using enum OpKind;
  return {
      {"DYNAMIC_UPDATE_SLICE", importDynamicUpdateSlice, Moves},
      {"EMBEDDING_LOOKUP", importEmbeddingLookup, Moves},
      {"GATHER", importGather, Moves},
      {"GATHER_ND", importGatherNd, Moves},
      {"MATRIX_DIAG", importMatrixDiag, Moves},
      {"MATRIX_SET_DIAG", importMatrixSetDiag, Moves},
      {"ONE_HOT", importOneHot, Moves},
      {"REVERSE_SEQUENCE", importReverseSequence, Moves},
      {"SCATTER_ND", importScatterNd},
      {"SEGMENT_SUM", importSegmentSum},
      {"SPARSE_TO_DENSE", importSparseToDense, Moves},
      {"UNIQUE", importUnique},
      {"UNSORTED_SEGMENT_MAX", importUnsortedMax},
      {"UNSORTED_SEGMENT_MIN", importUnsortedMin},
      {"UNSORTED_SEGMENT_PROD", importUnsortedProd},
      {"UNSORTED_SEGMENT_SUM", importUnsortedSum},
      {"WHERE", importWhere},
  };
}

}  // namespace tomnn::tflite
