// Gathers, scatters and masks.
#include "ops/builders/indexing.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/builders/unique.hpp"
#include "ops/expansions/parts.hpp"
#include "support/bounds.hpp"

namespace tomnn::tensorflow {
namespace {

using compose::axisRange;

Value* indexInput(TfNode& node, Builder& build, size_t index) { return build.cast(node.input(index), Element::I64); }

Value* importGather(TfNode& node, Builder& build) {
  const int64_t batch = node.integer("batch_dims", 0);
  const int64_t first = batch < 0 ? batch + node.input(1)->type.rank() : batch;
  return compose::gatherInBatches(build, node.input(0), node.input(1),
                                  node.op() == "GatherV2" ? node.intInput(2) : first, batch);
}

Value* importScatterNd(TfNode& node, Builder& build) {
  Value* zeros = build.fill({node.input(2, 1)}, node.input(1)->type.element, 0);
  return build.scatterND(zeros, indexInput(node, build, 0), node.input(1), "add");
}

Value* importTensorScatter(TfNode& node, Builder& build) {
  const std::string_view name = node.op();
  const char* reduction = name.ends_with("Update") ? "none"
                          : name.ends_with("Min")  ? "min"
                          : name.ends_with("Max")  ? "max"
                                                   : "add";
  Value* updates = name.ends_with("Sub") ? build.unary(op::Neg, node.input(2)) : node.input(2);
  return build.scatterND(node.input(0), indexInput(node, build, 1), updates, reduction);
}

Value* importSparseToDense(TfNode& node, Builder& build) {
  return compose::sparseToDense(build, node.input(0), node.input(1, 1), node.input(2), node.input(3, 0));
}

Value* importOneHot(TfNode& node, Builder& build) {
  Value* isOn = compose::oneHot(build, node.input(0), node.input(1, 0), node.integer("axis", -1));
  return build.select(isOn, node.input(2, 0), node.input(3, 0));
}

Value* importReverseSequence(TfNode& node, Builder& build) {
  return compose::reverseSequences(build, node.input(0), node.input(1, 1), node.integer("batch_dim", 0),
                                   node.integer("seq_dim"));
}

Value* importMatrixBandPart(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* above = compose::diagonalOffsets(build, x);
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
  return build.scatterND(x, build.unsqueeze(indexInput(node, build, 0), {1}), places);
}

Items importListDiff(TfNode& node, Builder& build) {
  Value* x = node.input(0, 1);
  Value* matches = build.cast(build.equal(build.unsqueeze(x, {1}), node.input(1, 1)), Element::I32);
  Value* isKept = build.equal(build.reduce(op::ReduceSum, matches, {1}, false), 0);
  Value* places = compose::placesOf(build, isKept);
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
    parts.emplace_back(compose::gatherND(build, node.input(0), places));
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
    result = build.scatterND(result, build.unsqueeze(places, {1}), rows);
  }
  return result;
}

Value* importBound(TfNode& node, Builder& build) {
  Value* sorted = build.unsqueeze(node.input(0, 2), {1});
  Value* x = build.unsqueeze(node.input(1, 2), {2});
  Value* isBefore = node.op() == "LowerBound" ? build.less(sorted, x) : build.lessOrEqual(sorted, x);
  Value* counts = build.reduce(op::ReduceSum, build.cast(isBefore, Element::I32), {-1}, false);
  return build.cast(counts, node.element("out_type", kInt32));
}

Value* importBucketize(TfNode& node, Builder& build) {
  return compose::bucketize(build, node.input(0), node.floats("boundaries"));
}

Value* sumSegments(Builder& build, Value* x, Value* segments, Value* count) {
  return compose::reduceSegments(build, x, segments, count, "add", 0);
}

// Without a count, the segments are sorted, and an empty one of extremes is 0.
Value* importCombinedSegments(TfNode& node, Builder& build) {
  Value* x = node.input(0);
  Value* count = node.inputCount() > 2 ? node.input(2, 0) : nullptr;
  if (node.op().find("Prod") != std::string_view::npos)
    return compose::reduceSegments(build, x, node.input(1), count, "mul", 1);
  const bool isMax = node.op().find("Max") != std::string_view::npos;
  if (!isFloat(x->type.element) && x->type.element != Element::I32)
    fail(Code::UnsupportedType, "only floats and int32 are supported");
  const Operand farthest = isFloat(x->type.element) ? Operand(isMax ? -kLargestFloat : kLargestFloat)
                                                    : Operand(isMax ? INT32_MIN : INT32_MAX);
  Value* y = compose::reduceSegments(build, x, node.input(1), count, isMax ? "max" : "min", farthest);
  if (count != nullptr) return y;
  Value* sizes = sumSegments(build, build.fill({build.dim(x, 0)}, Element::I32, 1), node.input(1, 1), nullptr);
  return build.select(build.unsqueeze(build.greater(sizes, 0), axisRange(1, x->type.rank())), y, 0);
}

// (numbers, size, weights or none). Each row of a matrix has its own counts.
Value* importBincount(TfNode& node, Builder& build) {
  Value* x = indexInput(node, build, 0);
  Value* size = build.cast(node.input(1, 0), Element::I64);
  Value* weights = node.input(2);
  const bool hasRows = node.op() == "DenseBincount" && x->type.rank() == 2;
  Value* rows = hasRows ? build.dim(x, 0) : build.scalar(Element::I64, 1);
  Value* places = hasRows ? build.add(build.unsqueeze(build.mul(build.iota(rows), size), {1}), x) : x;
  places = build.select(build.less(x, size), places, -1);
  if (weights->type.count() == 0) weights = build.fill({build.shapeOf(x)}, weights->type.element, 1);
  Value* counts = sumSegments(build, weights, places, build.mul(rows, size));
  if (node.flag("binary_output")) counts = build.min(counts, 1);
  return hasRows ? build.reshape(counts, {rows, size}) : counts;
}

// (x, range, bins)
Value* importHistogram(TfNode& node, Builder& build) {
  Value* range = build.cast(node.input(1, 1), Element::F32);
  Value* bins = build.cast(node.input(2, 0), Element::F32);
  Value* low = entryAt(build, range, 0, 0);
  Value* width = build.div(build.sub(entryAt(build, range, 0, 1), low), bins);
  Value* steps = build.div(build.sub(build.cast(node.input(0), Element::F32), low), width);
  Value* places = build.cast(build.clamp(steps, 0, build.sub(bins, 1)), Element::I64);
  return sumSegments(build, build.fill({build.shapeOf(places)}, node.element("dtype", kInt32), 1), places,
                     node.input(2, 0));
}

Value* importSegments(TfNode& node, Builder& build) {
  node.ignore({"sparse_gradient"});
  const bool isSparse = node.op().starts_with("Sparse");
  Value* x = isSparse ? build.gather(node.input(0), node.input(1, 1), 0) : node.input(0);
  Value* segments = build.cast(node.input(isSparse ? 2 : 1, 1), Element::I64);
  Value* count = node.op().ends_with("WithNumSegments") ? node.input(3, 0) : nullptr;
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
      {"GatherNd ResourceGatherNd", compose::gatherND},
      {"ScatterNd", importScatterNd},
      {"TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax", importTensorScatter},
      {"SparseToDense", importSparseToDense},
      {"Where", op::NonZero},
      {"OneHot", importOneHot},
      {"ReverseSequence", importReverseSequence},
      {"MatrixBandPart", importMatrixBandPart},
      {"InvertPermutation", importInvertPermutation},
      {"ListDiff", importListDiff, outputs("out idx")},
      {"Unique UniqueWithCounts", importUnique, outputs("y idx count")},
      {"UnsortedSegmentSum", sumSegments},
      {"UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd SegmentMax SegmentMin SegmentProd",
       importCombinedSegments},
      {"SegmentSum SegmentMean SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSumWithNumSegments "
       "SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
       importSegments},
      {"DynamicPartition", importDynamicPartition},
      {"DynamicStitch ParallelDynamicStitch", importDynamicStitch},
      {"LowerBound UpperBound", importBound},
      {"Bucketize", importBucketize},
      {"Bincount DenseBincount", importBincount},
      {"HistogramFixedWidth", importHistogram},
  };
}

}  // namespace tomnn::tensorflow
