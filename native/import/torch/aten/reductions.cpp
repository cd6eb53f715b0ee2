#include <cmath>

#include "import/torch/aten/table.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

// No axes mean all.
Ints axesAt(AtenCall& call, size_t index) {
  const Ints axes = call.ints(index);
  return axes.empty() || call.tensor(0)->type.shape == Dims{} ? compose::axisRange(0, call.tensor(0)->type.rank())
                                                              : axes;
}

// Integers and booleans are summed as 64-bit integers.
Value* widened(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  return build.cast(x, call.dtype(isFloat(x->type.element) ? Element::F32 : Element::I64));
}

// The runtime's kernels compare numbers only.
Value* comparable(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  return x->type.element == Element::Bool ? build.cast(x, Element::I32) : x;
}

template <const OpDef& op>
Value* importReduce(AtenCall& call, Builder& build) {
  return build.reduce(op, widened(call, build), axesAt(call, 1), call.flag(2));
}

template <const OpDef& op>
Value* importExtreme(AtenCall& call, Builder& build) {
  return build.cast(build.reduce(op, comparable(call, build), axesAt(call, 1), call.flag(2)),
                    call.tensor(0)->type.element);
}

template <const OpDef& op>
Value* importTruth(AtenCall& call, Builder& build) {
  Value* truths = build.cast(build.cast(call.tensor(0), Element::Bool), Element::I32);
  const bool isAll = &op == &op::And;
  if (call.at(1).isSequence() && call.ints(1).empty()) return call.ignore(2), build.greater(truths, 0);
  Value* count = build.reduce(op::ReduceSum, isAll ? build.sub(1, truths) : truths, axesAt(call, 1), call.flag(2));
  return isAll ? build.equal(count, 0) : build.greater(count, 0);
}

template <const OpDef& op>
Value* importPosition(AtenCall& call, Builder& build) {
  Value* x = comparable(call, build);
  const int64_t axis = call.integer(1, 0);
  Value* position = build.apply(op, {call.has(1) ? x : build.reshape(x, {-1})}, {{attr::axis, axis}});
  if (!call.flag(2)) return position;
  return build.unsqueeze(position, call.has(1) ? Ints{axis} : compose::axisRange(0, x->type.rank()));
}

template <const OpDef& pairwise, const OpDef& reduction, const OpDef& position>
Object importMinOrMax(AtenCall& call, Builder& build) {
  if (call.peek(1).is(Kind::Tensor)) {
    const Values x = promotedOperands(call, {0, 1});
    return call.result(build.binary(pairwise, x[0], x[1]));
  }
  Value* values = importExtreme<reduction>(call, build);
  return call.has(1) ? call.tuple({values, importPosition<position>(call, build)}) : call.result(values);
}

Value* importCumSum(AtenCall& call, Builder& build) {
  return build.apply(op::CumSum, {widened(call, build)}, {{attr::axis, call.integer(1)}});
}

Value* importLogSumExp(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const Ints axes = axesAt(call, 1);
  Value* peak = build.clamp(build.reduce(op::ReduceMax, x, axes, true), -kLargestFloat, kLargestFloat);
  Value* sum = build.reduce(op::ReduceSum, build.unary(op::Exp, build.sub(x, peak)), axes, true);
  Value* y = build.add(build.unary(op::Log, sum), peak);
  return call.flag(2) ? y : build.squeeze(y, axes);
}

Ints varianceAxes(AtenCall& call) {
  return call.peek(1).is(Kind::Bool) ? compose::axisRange(0, call.tensor(0)->type.rank()) : axesAt(call, 1);
}

bool varianceKeepsDims(AtenCall& call) { return call.keyword("keepdim").integer != 0 || call.flag(3); }

// (x, unbiased), (x, axes, unbiased, keepDims), or (x, axes) with the others named.
template <bool takesRoot>
Value* importVariance(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const bool hasAxes = !call.peek(1).is(Kind::Bool);
  const Ints axes = varianceAxes(call);
  const float correction = AtenCall::realOf(call.keyword("correction"), call.flag(hasAxes ? 2 : 1, true) ? 1.0F : 0.0F);
  Value* centred = build.sub(x, build.reduce(op::ReduceMean, x, axes, true));
  Value* y = build.reduce(op::ReduceMean, build.mul(centred, centred), axes, varianceKeepsDims(call));
  if (correction != 0) {
    Value* count = build.scalar(Element::F32, 1);
    for (const int64_t axis : axes) count = build.mul(count, build.cast(build.dim(x, axis), Element::F32));
    y = build.mul(y, build.div(count, build.max(build.sub(count, correction), 0)));
  }
  return takesRoot ? build.unary(op::Sqrt, y) : y;
}

template <bool takesRoot>
Object importVarianceAndMean(AtenCall& call, Builder& build) {
  Value* spread = importVariance<takesRoot>(call, build);
  return call.tuple(
      {spread, build.reduce(op::ReduceMean, call.floats(0), varianceAxes(call), varianceKeepsDims(call))});
}

Value* importDistances(AtenCall& call, Builder& build) {
  call.ignore(3);  // How PyTorch computes them.
  Value* rows = build.unsqueeze(call.floats(0), {-2});
  return vectorNorm(build, build.sub(rows, build.unsqueeze(call.floats(1), {-3})), call.real(2, 2), {-1}, false);
}

Value* importPairwiseDistance(AtenCall& call, Builder& build) {
  Value* gaps = build.add(build.sub(call.floats(0), call.floats(1)), call.real(3, 1e-6F));
  return vectorNorm(build, gaps, call.real(2, 2), {-1}, call.flag(4));
}

Value* importNorm(AtenCall& call, Builder& build) {
  call.keyword("dtype");
  return vectorNorm(build, call.floats(0), call.real(1, 2), axesAt(call, 2), call.flag(3));
}

Value* importLinalgNorm(AtenCall& call, Builder& build) {
  if (call.has(1) && axesAt(call, 2).size() != 1) AtenCall::refuse("a matrix norm with `ord`");
  return importNorm(call, build);
}

Value* importFrobeniusNorm(AtenCall& call, Builder& build) {
  return vectorNorm(build, call.floats(0), 2, axesAt(call, 1), call.flag(2));
}

Value* importCosineSimilarity(AtenCall& call, Builder& build) {
  const int64_t axis = call.integer(2, 1);
  const auto unit = [&](size_t index) {
    Value* x = call.floats(index);
    if (!sameShape(x->type, call.tensor(1 - index)->type)) x = build.expand(x, {build.shapeOf(call.tensor(1 - index))});
    return build.div(x, build.max(vectorNorm(build, x, 2, {axis}, true), call.real(3, 1e-8F)));
  };
  Value* first = unit(0);
  return build.reduce(op::ReduceSum, build.mul(first, unit(1)), {axis}, false);
}

Object importTopK(AtenCall& call, Builder& build) {
  call.ignore(4);  // Sorted results will do for unsorted ones.
  return call.tuple(
      build.topK(call.tensor(0), build.scalar(Element::I64, call.operand(1)), call.integer(2, -1), call.flag(3, true)));
}

Values sorted(AtenCall& call, Builder& build) {
  call.keyword("stable");
  const Object named = call.keyword("dim");
  const int64_t axis = named.is(Kind::Int) ? named.integer : call.integer(1, -1);
  const bool descends = call.keyword("descending").integer != 0 || call.flag(2);
  return build.topK(call.tensor(0), build.dim(call.tensor(0), axis), axis, descends);
}

Object importSort(AtenCall& call, Builder& build) { return call.tuple(sorted(call, build)); }
Value* importArgSort(AtenCall& call, Builder& build) { return sorted(call, build)[1]; }

Value* importPairDistances(AtenCall& call, Builder& build) {
  Value* x = call.floats(0);
  const Object rows = Object::ofNumber(build.dim(x, 0));
  Value* pairs = call.tensors.read(call.apply("triu_indices", {rows, rows, Object::ofInt(1)}));
  Value* first = build.gather(x, build.gather(pairs, 0, 0), 0);
  return vectorNorm(build, build.sub(first, build.gather(x, build.gather(pairs, 1, 0), 0)), call.real(1, 2), {1},
                    false);
}

Value* importCountNonZero(AtenCall& call, Builder& build) {
  return build.reduce(op::ReduceSum, build.cast(build.cast(call.tensor(0), Element::Bool), Element::I64),
                      axesAt(call, 1), false);
}

Value* importNanSum(AtenCall& call, Builder& build) {
  Value* x = widened(call, build);
  Value* isNumber = build.unary(op::Not, compose::isNan(build, x));
  const auto sum = [&](Value* terms) { return build.reduce(op::ReduceSum, terms, axesAt(call, 1), call.flag(2)); };
  Value* total = sum(build.select(isNumber, x, 0));
  return call.name == "nansum" ? total : build.div(total, sum(build.cast(isNumber, Element::F32)));
}

Object importBothExtremes(AtenCall& call, Builder& /*build*/) {
  const Objects arguments{call.at(0), call.keyword("dim"), call.keyword("keepdim")};
  return call.heap.make(Kind::Tuple, {call.apply("amin", arguments), call.apply("amax", arguments)});
}

// (x, target, reduction)
Value* importLoss(AtenCall& call, Builder& build) {
  Value* gap = build.sub(call.floats(0), call.floats(1));
  Value* loss = call.name == "l1_loss" ? build.unary(op::Abs, gap) : build.mul(gap, gap);
  const int64_t reduction = call.integer(2, 1);
  return build.reduce(reduction == 1 ? op::ReduceMean : op::ReduceSum, loss,
                      compose::axisRange(0, reduction == 0 ? 0 : loss->type.rank()), false);
}

}  // namespace

Value* vectorNorm(Builder& build, Value* x, float p, const Ints& axes, bool keepDims) {
  const auto sum = [&](Value* terms) { return build.reduce(op::ReduceSum, terms, axes, keepDims); };
  if (p == 2) return build.unary(op::Sqrt, sum(build.mul(x, x)));
  if (p == 0) return sum(build.cast(build.notEqual(x, 0), Element::F32));
  Value* sizes = build.unary(op::Abs, x);
  if (std::isinf(p)) return build.reduce(p > 0 ? op::ReduceMax : op::ReduceMin, sizes, axes, keepDims);
  return p == 1 ? sum(sizes) : build.binary(op::Pow, sum(build.binary(op::Pow, sizes, p)), 1 / p);
}

OpRows reductionOps() {
  return {
      {"sum", importReduce<op::ReduceSum>},
      {"mean", importReduce<op::ReduceMean>},
      {"prod", importReduce<op::ReduceProd>},
      {"amax", importExtreme<op::ReduceMax>},
      {"amin", importExtreme<op::ReduceMin>},
      {"max", importMinOrMax<op::Max, op::ReduceMax, op::ArgMax>},
      {"min", importMinOrMax<op::Min, op::ReduceMin, op::ArgMin>},
      {"argmax", importPosition<op::ArgMax>},
      {"argmin", importPosition<op::ArgMin>},
      {"all", importTruth<op::And>},
      {"any", importTruth<op::Or>},
      {"cumsum", importCumSum},
      {"logsumexp", importLogSumExp},
      {"var", importVariance<false>},
      {"std", importVariance<true>},
      {"var_mean", importVarianceAndMean<false>},
      {"std_mean", importVarianceAndMean<true>},
      {"cdist _cdist_forward", importDistances},
      {"pairwise_distance", importPairwiseDistance},
      {"norm linalg_vector_norm", importNorm},
      {"linalg_norm", importLinalgNorm, "Vector norms and the Frobenius norm."},
      {"frobenius_norm", importFrobeniusNorm},
      {"cosine_similarity", importCosineSimilarity},
      {"topk", importTopK},
      {"sort", importSort},
      {"argsort", importArgSort},
      {"pdist _pdist_forward", importPairDistances},
      {"count_nonzero", importCountNonZero},
      {"nansum nanmean", importNanSum},
      {"aminmax", importBothExtremes},
      {"mse_loss l1_loss", importLoss},
  };
}

}  // namespace tomnn::torch
