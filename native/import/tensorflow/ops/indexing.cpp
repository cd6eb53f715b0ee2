// Gathers, scatters and masks.
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/builders/unique.hpp"
#include "support/bounds.hpp"

namespace tomnn::tensorflow {
namespace {

using compose::axisRange;

Value* indexInput(TfNode& node, Builder& build, size_t index) { return build.cast(node.input(index), Element::I64); }

// The first `batch` axes of x and of the indexes go together.
Value* gatherInBatches(Builder& build, Value* x, Value* indexes, int64_t axis, int64_t batch) {
  if (batch == 0) return build.gather(x, indexes, axis);
  const int64_t rank = x->type.rank();
  const int64_t indexRank = indexes->type.rank();
  axis = checkedAxis(axis, rank);
  batch += batch < 0 ? indexRank : 0;
  require(batch >= 0 && batch <= axis && batch <= indexRank, "batch_dims does not fit the inputs");
  x = build.moveAxis(x, axis, batch);
  Value* starts = build.mul(build.iota(compose::countOf(build, x, 0, batch)), build.dim(x, batch));
  starts = build.unsqueeze(build.reshape(starts, {build.shapeOf(x, 0, batch)}), axisRange(batch, indexRank));
  Value* rows = build.reshape(x, {compose::countOf(build, x, 0, batch + 1), build.shapeOf(x, batch + 1, rank)});
  Value* result = build.gather(rows, build.add(starts, build.cast(indexes, Element::I64)), 0);
  for (int64_t i = 0; i < axis - batch; ++i) result = build.moveAxis(result, indexRank + i, batch + i);
  return result;
}

Value* importGather(TfNode& node, Builder& build) {
  const int64_t batch = node.integer("batch_dims", 0);
  const int64_t first = batch < 0 ? batch + node.input(1)->type.rank() : batch;
  return gatherInBatches(build, node.input(0), node.input(1), node.op() == "GatherV2" ? node.intInput(2) : first,
                         batch);
}

Value* importGatherNd(TfNode& node, Builder& build) {
  return build.apply(op::GatherND, {node.input(0), indexInput(node, build, 1)}, {{attr::nonNegative, true}});
}

Value* scatter(Builder& build, Value* x, Value* indexes, Value* updates, const char* reduction) {
  return build.scatterND(x, indexes, updates, reduction);
}

Value* importScatterNd(TfNode& node, Builder& build) {
  Value* zeros = build.fill({node.input(2, 1)}, node.input(1)->type.element, 0);
  return scatter(build, zeros, indexInput(node, build, 0), node.input(1), "add");
}

Value* importTensorScatter(TfNode& node, Builder& build) {
  const std::string_view name = node.op();
  const char* reduction = name.ends_with("Update") ? "none"
                          : name.ends_with("Min")  ? "min"
                          : name.ends_with("Max")  ? "max"
                                                   : "add";
  Value* updates = name.ends_with("Sub") ? build.unary(op::Neg, node.input(2)) : node.input(2);
  return scatter(build, node.input(0), indexInput(node, build, 1), updates, reduction);
}

Value* importSparseToDense(TfNode& node, Builder& build) {
  Value* indexes = indexInput(node, build, 0);
  if (indexes->type.rank() < 2) indexes = build.reshape(indexes, {-1, 1});
  Value* dense = build.expand(node.input(3, 0), {node.input(1, 1)});
  return scatter(build, dense, indexes, build.expand(node.input(2), {build.dim(indexes, 0)}), "none");
}

Value* importWhere(TfNode& node, Builder& build) { return build.apply(op::NonZero, {node.input(0)}); }

Value* importOneHot(TfNode& node, Builder& build) {
  Value* indexes = indexInput(node, build, 0);
  const int64_t rank = indexes->type.rank() + 1;
  const int64_t axis = checkedAxis(node.integer("axis", -1), rank);
  Value* classes = build.unsqueeze(build.iota(node.input(1, 0)), axisRange(1, rank - axis));
  return build.select(build.equal(build.unsqueeze(indexes, {axis}), classes), node.input(2, 0), node.input(3, 0));
}

Value* importReverseSequence(TfNode& node, Builder& build) {
  const int64_t rank = node.input(0)->type.rank();
  const int64_t batch = checkedAxis(node.integer("batch_dim", 0), rank);
  const int64_t time = checkedAxis(node.integer("seq_dim"), rank);
  require(batch != time, "batch_dim and seq_dim are the same");
  Value* x = build.moveAxis(node.input(0), batch, 0);
  const int64_t axis = time < batch ? time + 1 : time;
  Value* lengths = build.unsqueeze(build.list({node.input(1, 1)}), {1});
  Value* steps = build.iota(build.dim(x, axis));
  Value* sources = build.select(build.less(steps, lengths), build.sub(build.sub(lengths, 1), steps), steps);
  return build.moveAxis(gatherInBatches(build, x, sources, axis, 1), 0, batch);
}

Value* importMatrixBandPart(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* above = build.sub(build.iota(build.dim(x, -1)), build.unsqueeze(build.iota(build.dim(x, -2)), {1}));
  const auto within = [&](Value* distance, Value* limit) {
    return build.binary(op::Or, build.less(limit, 0), build.lessOrEqual(distance, limit));
  };
  Value* inBand = build.binary(op::And, within(build.unary(op::Neg, above), indexInput(node, build, 1)),
                               within(above, indexInput(node, build, 2)));
  return build.select(inBand, x, 0);
}

Value* importInvertPermutation(TfNode& node, Builder& build) {
  Value* x = node.input(0, 1);
  Value* places = build.cast(build.iota(build.dim(x, 0)), x->type.element);
  return scatter(build, x, build.unsqueeze(indexInput(node, build, 0), {1}), places, "none");
}

Items importListDiff(TfNode& node, Builder& build) {
  Value* x = node.input(0, 1);
  Value* matches = build.cast(build.equal(build.unsqueeze(x, {1}), node.input(1, 1)), Element::I32);
  Value* isKept = build.equal(build.reduce(op::ReduceSum, matches, {1}, false), 0);
  Value* places = build.squeeze(build.apply(op::NonZero, {isKept}), {1});
  return {build.gather(x, places, 0), build.cast(places, node.element("out_idx", kInt32))};
}

Items importUnique(TfNode& node, Builder& build) {
  const Distinct distinct = unique(build, node.input(0, 1), 0, false);
  const Element index = node.element("out_idx", kInt32);
  return {distinct.values, build.cast(distinct.inverse, index), build.cast(distinct.counts, index)};
}

Items importDynamicPartition(TfNode& node, Builder& build) {
  constexpr int64_t kMostPartitions = 1024;
  const int64_t count = node.integer("num_partitions");
  if (count < 1) node.refuse("num_partitions");
  requireAtMost(count, kMostPartitions, "partitions");
  Items parts;
  for (int64_t i = 0; i < count; ++i) {
    Value* places = build.apply(op::NonZero, {build.equal(node.input(1), i)});
    parts.emplace_back(build.apply(op::GatherND, {node.input(0), places}, {{attr::nonNegative, true}}));
  }
  return parts;
}

// All the indexes come first, then all the data. Later ones win.
Value* importDynamicStitch(TfNode& node, Builder& build) {
  const size_t count = node.inputCount() / 2;
  const Values indexes = node.inputs(0, count);
  Operands all{-1};
  all.insert(all.end(), indexes.begin(), indexes.end());
  Value* length = build.add(build.reduce(op::ReduceMax, build.list(all), {0}, false), 1);
  Value* first = node.input(count);
  Value* result =
      build.fill({length, build.shapeOf(first, indexes[0]->type.rank(), first->type.rank())}, first->type.element, 0);
  for (size_t i = 0; i < count; ++i) {
    Value* places = build.list({indexes[i]});
    Value* rows =
        build.reshape(node.input(count + i), {build.dim(places, 0), build.shapeOf(result, 1, result->type.rank())});
    result = scatter(build, result, build.unsqueeze(places, {1}), rows, "none");
  }
  return result;
}

Value* countAlongLast(Builder& build, Value* holds) {
  return build.reduce(op::ReduceSum, build.cast(holds, Element::I32), {-1}, false);
}

Value* importBound(TfNode& node, Builder& build) {
  Value* sorted = build.unsqueeze(node.input(0, 2), {1});
  Value* x = build.unsqueeze(node.input(1, 2), {2});
  Value* isBefore = node.op() == "LowerBound" ? build.less(sorted, x) : build.lessOrEqual(sorted, x);
  return build.cast(countAlongLast(build, isBefore), node.element("out_type", kInt32));
}

Value* importBucketize(TfNode& node, Builder& build) {
  const Floats boundaries = node.floats("boundaries");
  Value* x = build.unsqueeze(build.cast(node.input(0), Element::F32), {-1});
  return countAlongLast(build, build.greaterOrEqual(x, build.floats({std::ssize(boundaries)}, boundaries)));
}

// tf.eye and tf.linalg.diag, on the main diagonal of square matrices.
Value* importMatrixDiag(TfNode& node, Builder& build) {
  node.ignore({"align"});
  const bool isPlain = node.inputCount() == 1;
  if (!isPlain && (node.intsInput(1) != Ints{0} || node.intInput(2) != -1 || node.intInput(3) != -1)) {
    fail(Code::UnsupportedAttribute, "only the main diagonal of a square matrix is supported");
  }
  Value* places = build.iota(build.dim(node.input(0), -1));
  return build.select(build.equal(build.unsqueeze(places, {1}), places), build.unsqueeze(node.input(0), {-1}),
                      isPlain ? Operand(0) : node.input(4, 0));
}

// Rows whose segment is negative go to a spare one.
Value* reduceSegments(Builder& build, Value* x, Value* segments, Value* count, const char* reduction, Operand empty) {
  const int64_t leading = segments->type.rank();
  Value* rest = build.shapeOf(x, leading, x->type.rank());
  segments = build.cast(segments, Element::I64);
  count = build.cast(count, Element::I64);
  Value* places = build.unsqueeze(build.select(build.less(segments, 0), count, segments), {leading});
  Value* all = scatter(build, build.fill({build.add(count, 1), rest}, x->type.element, empty), places, x, reduction);
  return build.slice(all, 0, 0, count);
}

Value* sumSegments(Builder& build, Value* x, Value* segments, Value* count) {
  return reduceSegments(build, x, segments, count, "add", 0);
}

Value* importUnsortedSegmentExtreme(TfNode& node, Builder& build) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (!isFloat(node.input(0)->type.element)) fail(Code::UnsupportedType, "only floats are supported");
  const bool isMax = node.op().ends_with("Max");
  return reduceSegments(build, node.input(0), node.input(1), node.input(2, 0), isMax ? "max" : "min",
                        isMax ? -kLargest : kLargest);
}

Value* importUnsortedSegmentSum(TfNode& node, Builder& build) {
  return sumSegments(build, node.input(0), node.input(1), node.input(2, 0));
}

Value* importSegments(TfNode& node, Builder& build) {
  node.ignore({"sparse_gradient"});
  const bool isSparse = node.op().starts_with("Sparse");
  Value* x = isSparse ? build.gather(node.input(0), node.input(1, 1), 0) : node.input(0);
  Value* segments = build.cast(node.input(isSparse ? 2 : 1, 1), Element::I64);
  Value* count = node.op().ends_with("WithNumSegments")
                     ? node.input(3, 0)
                     : build.add(build.reduce(op::ReduceMax, build.list({-1, segments}), {0}, false), 1);
  Value* sums = sumSegments(build, x, segments, count);
  if (node.op().find("Sum") != std::string_view::npos) return sums;
  Value* sizes = sumSegments(build, build.fill({build.dim(x, 0)}, x->type.element, 1), segments, count);
  sizes = build.unsqueeze(build.max(sizes, 1), axisRange(1, x->type.rank()));
  return build.div(sums, node.op().find("Mean") != std::string_view::npos ? sizes : build.unary(op::Sqrt, sizes));
}

}  // namespace

OpRows indexingOps() {
  return {
      {"Gather GatherV2 ResourceGather", importGather},
      {"GatherNd ResourceGatherNd", importGatherNd},
      {"ScatterNd", importScatterNd},
      {"TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", importTensorScatter},
      {"SparseToDense", importSparseToDense},
      {"Where", importWhere},
      {"OneHot", importOneHot},
      {"ReverseSequence", importReverseSequence},
      {"MatrixBandPart", importMatrixBandPart},
      {"InvertPermutation", importInvertPermutation},
      {"ListDiff", importListDiff, outputs("out idx")},
      {"Unique UniqueWithCounts", importUnique, outputs("y idx count")},
      {"UnsortedSegmentSum", importUnsortedSegmentSum},
      {"UnsortedSegmentMax UnsortedSegmentMin", importUnsortedSegmentExtreme, "Of floats."},
      {"SegmentSum SegmentMean SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSumWithNumSegments "
       "SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
       importSegments},
      {"DynamicPartition", importDynamicPartition},
      {"DynamicStitch ParallelDynamicStitch", importDynamicStitch},
      {"LowerBound UpperBound", importBound},
      {"Bucketize", importBucketize},
      {"MatrixDiag MatrixDiagV2 MatrixDiagV3", importMatrixDiag, "The main diagonal of square matrices."},
  };
}

}  // namespace tomnn::tensorflow
