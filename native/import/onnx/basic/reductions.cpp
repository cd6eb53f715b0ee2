// Reductions, global pools, running totals and searches along an axis.

#include "import/onnx/table.hpp"
#include "ops/builders/scans.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::onnx {
namespace {

using compose::axisRange;

// Reduces over axes that may be known only at run time.
class Reducer {
 public:
  Reducer(Builder& build, Ints axes, bool keepDims) : build(build), axes_(std::move(axes)), keepDims_(keepDims) {}
  Reducer(Builder& build, Value* axes, bool keepDims) : build(build), liveAxes_(axes), keepDims_(keepDims) {}

  Value* operator()(const OpDef& op, Value* x) const {
    return liveAxes_ == nullptr ? reduce(op, x, axes_, keepDims_) : finish(keeping(op, x));
  }

  // The reduced axes stay, as 1.
  Value* keeping(const OpDef& op, Value* x) const {
    if (liveAxes_ == nullptr) return reduce(op, x, axes_, true);
    const int64_t rank = x->type.rank();
    Value* mask = compose::axisMask(build, liveAxes_, rank);
    Value* shape = build.shapeOf(x);
    Value* kept = build.select(mask, 1, shape);
    // With no elements, each result is the reduction of none.
    if (x->type.count() == 0) return build.expand(reduce(op, x, axisRange(0, rank), false), {kept});
    // Each axis in turn is reduced over its whole size, or over a size of 1 when it is not listed.
    Value* extents = build.select(mask, shape, 1);
    Value* reduced = x;
    Value* outer = build.scalar(Element::I64, 1);
    for (int64_t axis = 0; axis < rank; ++axis) {
      Value* inner = build.mul(build.gather(kept, axis, 0), compose::countOf(build, x, axis + 1, rank));
      reduced = reduce(op, build.reshape(reduced, {outer, build.gather(extents, axis, 0), inner}), {1}, false);
      outer = build.mul(outer, build.gather(kept, axis, 0));
    }
    return build.reshape(reduced, {kept});
  }

  // Drops what `keeping` left, unless the node keeps it too.
  Value* finish(Value* x) const {
    if (keepDims_) return x;
    return liveAxes_ == nullptr ? build.squeeze(x, axes_) : compose::squeezeAt(build, x, liveAxes_);
  }

  Builder& build;

 private:
  // ONNX leaves the mean of no elements open, and ONNX Runtime makes it 0.
  Value* reduce(const OpDef& op, Value* x, const Ints& axes, bool keepDims) const {
    if (&op != &op::ReduceMean || axes.empty() || x->type.count() > 0) return build.reduce(op, x, axes, keepDims);
    return build.apply(op, {x}, {{attr::axes, axes}, {attr::keepDims, keepDims}, {attr::zeroIfEmpty, true}});
  }

  Ints axes_;
  Value* liveAxes_ = nullptr;
  bool keepDims_;
};

Reducer reducerFor(OnnxNode& node, Builder& build) {
  const bool keepDims = node.flag("keepdims", true);
  const bool emptyIsNone = node.flag("noop_with_empty_axes");
  Value* axes = attributeOrInput(node, build, "axes", 1);
  if (axes == nullptr || axes->type.count() == 0) {
    return {build, axisRange(0, emptyIsNone ? 0 : node.input(0)->type.rank()), keepDims};
  }
  if (const std::optional<Ints> known = compose::knownInts(axes)) return {build, *known, keepDims};
  if (!axes->type.isStatic()) fail(Code::NeedsShape, "the number of axes must be known at conversion time");
  return {build, axes, keepDims};
}

template <const OpDef& op>
Value* plain(const Reducer& reduce, Value* x) {
  if (x->type.element != Element::Bool) return reduce(op, x);
  return reduce.build.greater(reduce(op, reduce.build.cast(x, Element::I32)), 0);
}

Value* sumOfMagnitudes(const Reducer& reduce, Value* x) {
  return reduce(op::ReduceSum, reduce.build.unary(op::Abs, x));
}
Value* sumOfSquares(const Reducer& reduce, Value* x) { return reduce(op::ReduceSum, reduce.build.mul(x, x)); }
Value* length(const Reducer& reduce, Value* x) { return reduce.build.unary(op::Sqrt, sumOfSquares(reduce, x)); }
Value* logSum(const Reducer& reduce, Value* x) { return reduce.build.unary(op::Log, reduce(op::ReduceSum, x)); }

// The largest element is taken out first, so that no exponential overflows.
Value* logSumExp(const Reducer& reduce, Value* x) {
  Builder& build = reduce.build;
  Value* peak = reduce.keeping(op::ReduceMax, x);
  Value* shift = build.max(build.min(peak, kLargestFloat), -kLargestFloat);
  Value* total = reduce.keeping(op::ReduceSum, build.unary(op::Exp, build.sub(x, shift)));
  return reduce.finish(build.add(build.unary(op::Log, total), peak));
}

using Reduction = Value* (*)(const Reducer& reduce, Value* x);

template <Reduction reduction>
Value* importReduce(OnnxNode& node, Builder& build) {
  return reduction(reducerFor(node, build), node.input(0));
}

template <Reduction reduction>
Value* importReduceAsFloats(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  return build.cast(reduction(reducerFor(node, build), build.cast(x, Element::F32)), x->type.element);
}

template <const OpDef& op>
Value* importGlobalPool(OnnxNode& node, Builder& build) {
  return build.reduce(op, node.input(0), axisRange(2, node.input(0)->type.rank()), true);
}

Value* importGlobalLpPool(OnnxNode& node, Builder& build) {
  const float p = node.opset() < 2 ? node.real("p", 2) : static_cast<float>(node.integer("p", 2));
  require(p > 0, "p must be positive");
  Value* powers = build.binary(op::Pow, build.unary(op::Abs, node.input(0)), p);
  return build.binary(op::Pow, build.reduce(op::ReduceSum, powers, axisRange(2, powers->type.rank()), true), 1 / p);
}

template <const OpDef& op>
Value* importArg(OnnxNode& node, Builder& build) {
  Value* x = node.input(0);
  const int64_t axis = node.integer("axis", 0);
  const bool last = node.flag("select_last_index");
  Value* index = build.apply(op, {last ? build.reverse(x, axis) : x}, {{attr::axis, axis}});
  if (last) index = build.sub(build.sub(build.dim(x, axis), 1), index);
  return node.flag("keepdims", true) ? build.unsqueeze(index, {axis}) : index;
}

Values importTopK(OnnxNode& node, Builder& build) {
  node.ignore("sorted");  // Any order is allowed without it.
  Value* k =
      node.opset() < 10 ? build.scalar(Element::I64, node.integer("k")) : compose::toScalar(build, node.input(1));
  return build.topK(node.input(0), k, node.integer("axis", -1), node.flag("largest", true));
}

// Moves the elements along an axis by `distance`, which is at most its size, and fills the gap.
Value* shifted(Builder& build, Value* x, int64_t axis, Operand distance, int64_t filler) {
  return build.slice(padAxis(build, x, axis, distance, 0, filler), axis, 0, build.dim(x, axis));
}

Value* runningSum(Builder& build, Value* x, int64_t axis, std::optional<int64_t> /*longest*/) {
  return build.apply(op::CumSum, {x}, {{attr::axis, axis}});
}

// Each round doubles the run of elements that a product covers.
Value* runningProduct(Builder& build, Value* x, int64_t axis, std::optional<int64_t> longest) {
  if (longest) {
    for (int64_t run = 1; run < std::min(*longest, kEnd); run *= 2) x = build.mul(x, shifted(build, x, axis, run, 1));
    return x;
  }
  Value* size = build.dim(x, axis);
  const auto round = [&](Value* /*iteration*/, const Values& carried) -> Values {
    Value* run = build.mul(carried[1], 2);
    return {build.less(run, size), build.mul(carried[0], shifted(build, carried[0], axis, carried[1], 1)), run};
  };
  Value* products = build.loop(nullptr, build.greater(size, 1), {x, build.scalar(Element::I64, 1)}, round)[0];
  return build.reshape(products, {build.shapeOf(x)});
}

template <Value* (*accumulate)(Builder&, Value*, int64_t, std::optional<int64_t>), int64_t neutral>
Value* importCumulative(OnnxNode& node, Builder& build) {
  Value* input = node.input(0);
  const bool isKnown = node.isConstant(1);
  Value* x = isKnown ? input : compose::splitAround(build, input, node.input(1));
  const int64_t axis = isKnown ? checkedAxis(node.intInput(1), x->type.rank()) : 1;
  const Dim size = x->type.dim(axis);
  const bool reverse = node.flag("reverse");
  if (reverse) x = build.reverse(x, axis);
  if (node.flag("exclusive")) x = shifted(build, x, axis, 1, neutral);
  x = accumulate(build, x, axis, size.isStatic() ? size.value() : input->type.count());
  if (reverse) x = build.reverse(x, axis);
  return isKnown ? x : build.reshape(x, {build.shapeOf(input)});
}

Value* importLogCumSumExp(OnnxNode& node, Builder& build) {
  return compose::cumulative(build, node.input(0), node.integer("axis", 0),
                             [&](Value* a, Value* b) { return compose::logAddExp(build, a, b); });
}

}  // namespace

OpRows reductionOps() {
  return {
      {"ReduceSum", importReduce<plain<op::ReduceSum>>},
      {"ReduceMean", importReduce<plain<op::ReduceMean>>},
      {"ReduceProd", importReduce<plain<op::ReduceProd>>},
      {"ReduceMin", importReduce<plain<op::ReduceMin>>},
      {"ReduceMax", importReduce<plain<op::ReduceMax>>},
      {"ReduceL1", importReduce<sumOfMagnitudes>},
      {"ReduceSumSquare", importReduce<sumOfSquares>},
      {"ReduceL2", importReduceAsFloats<length>},
      {"ReduceLogSum", importReduceAsFloats<logSum>},
      {"ReduceLogSumExp", importReduceAsFloats<logSumExp>},
      {"GlobalAveragePool", importGlobalPool<op::ReduceMean>},
      {"GlobalMaxPool", importGlobalPool<op::ReduceMax>},
      {"GlobalLpPool", importGlobalLpPool},
      {"ArgMax", importArg<op::ArgMax>},
      {"ArgMin", importArg<op::ArgMin>},
      {"TopK", importTopK},
      {"CumSum", importCumulative<runningSum, 0>, Since{11}},
      {"CumProd", importCumulative<runningProduct, 1>, Since{26}},
      {"LogCumSumExp", importLogCumSumExp, Since{29}},
  };
}

}  // namespace tomnn::onnx
