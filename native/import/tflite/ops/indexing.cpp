// Ops that read or write at positions that a tensor gives.
#include <limits>

#include "import/tflite/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/matrices.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/builders/unique.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

using compose::toScalar;

Value* indexesAt(LiteNode& node, Builder& build, size_t input) { return build.cast(node.input(input), Element::I64); }

Value* importGather(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Gather");
  return compose::gatherInBatches(build, node.input(0), node.input(1), options.integer("axis"),
                                  options.integer("batch_dims"));
}

Value* importEmbeddingLookup(LiteNode& node, Builder& build) { return build.gather(node.input(1), node.input(0), 0); }

Value* importScatterNd(LiteNode& node, Builder& build) {
  Value* updates = node.input(1);
  const bool isMask = updates->type.element == Element::Bool;
  if (isMask) updates = build.cast(updates, Element::I32);
  return build.scatterND(build.fill({node.input(2)}, updates->type.element, 0), indexesAt(node, build, 0), updates,
                         "add");
}

Value* reduceUnsorted(LiteNode& node, Builder& build, const char* reduction, Operand empty) {
  return compose::reduceSegments(build, node.input(0), node.input(1), node.input(2), reduction, empty);
}

Value* importSegmentSum(LiteNode& node, Builder& build) {
  return compose::reduceSegments(build, node.input(0), node.input(1), nullptr, "add", 0);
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
  Value* isOn =
      compose::oneHot(build, node.input(0), toScalar(build, node.input(1)), node.options("OneHot").integer("axis"));
  return build.select(isOn, toScalar(build, node.input(2)), toScalar(build, node.input(3)));
}

Value* importMatrixDiag(LiteNode& node, Builder& build) { return compose::diagonalMatrix(build, node.input(0), 0); }

Value* importMatrixSetDiag(LiteNode& node, Builder& build) {
  return compose::withDiagonal(build, node.input(0), node.input(1), 0);
}

Value* importReverseSequence(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("ReverseSequence");
  require(node.input(1)->type.rank() == 1, "the lengths must be a vector");
  return compose::reverseSequences(build, node.input(0), node.input(1), options.integer("batch_dim"),
                                   options.integer("seq_dim"));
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
      {"GATHER_ND", compose::gatherND, Moves},
      {"MATRIX_DIAG", importMatrixDiag, Moves},
      {"MATRIX_SET_DIAG", importMatrixSetDiag, Moves},
      {"ONE_HOT", importOneHot, Moves},
      {"REVERSE_SEQUENCE", importReverseSequence, Moves},
      {"SCATTER_ND", importScatterNd},
      {"SEGMENT_SUM", importSegmentSum},
      {"SPARSE_TO_DENSE", compose::sparseToDense, Moves},
      {"UNIQUE", importUnique},
      {"UNSORTED_SEGMENT_MAX", importUnsortedMax},
      {"UNSORTED_SEGMENT_MIN", importUnsortedMin},
      {"UNSORTED_SEGMENT_PROD", importUnsortedProd},
      {"UNSORTED_SEGMENT_SUM", importUnsortedSum},
      {"WHERE", importWhere},
  };
}

}  // namespace tomnn::tflite
