// Running results, order statistics and distinct elements.
#include "import/torch/aten/table.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/scans.hpp"
#include "ops/builders/unique.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

Value* importCumProd(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  x = build.cast(x, call.dtype(isFloat(x->type.element) ? Element::F32 : Element::I64));
  return compose::cumulative(build, x, call.integer(1), op::Mul);
}

Value* importLogCumSumExp(AtenCall& call, Builder& build) {
  return compose::cumulative(build, call.floats(0), call.integer(1),
                             [&](Value* a, Value* b) { return compose::logAddExp(build, a, b); });
}

// The last of equals wins.
Object importCumExtreme(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const int64_t axis = axisOf(x, call.integer(1));
  Value* best = compose::cumulative(build, x, axis, call.name == "cummax" ? op::Max : op::Min);
  Value* places = placeAt(build, build.iota(build.dim(x, axis)), axis, x->type.rank());
  return call.tuple(
      {best, compose::cumulative(build, build.select(build.notEqual(x, best), 0, places), axis, op::Max)});
}

// The k-th smallest, counting from 1, and where it is.
Values kthSmallest(Builder& build, Value* x, Value* k, int64_t axis, bool keepsAxis) {
  Values results = build.topK(x, k, axis, false);
  for (Value*& result : results)
    result = build.gather(result, keepsAxis ? build.list({build.sub(k, 1)}) : build.sub(k, 1), axis);
  return results;
}

Object importMedian(AtenCall& call, Builder& build) {
  Value* x = call.has(1) ? call.tensor(0) : build.reshape(call.tensor(0), {-1});
  const int64_t axis = call.integer(1, 0);
  const Values results = kthSmallest(build, x, build.div(build.add(build.dim(x, axis), 1), 2), axis, call.flag(2));
  return call.has(1) ? call.tuple(results) : call.result(results[0]);
}

Object importKthValue(AtenCall& call, Builder& build) {
  return call.tuple(kthSmallest(build, call.tensor(0), build.scalar(Element::I64, call.operand(1)), call.integer(2, -1),
                                call.flag(3)));
}

// (x, shares, axis, keeps it)
Value* importQuantile(AtenCall& call, Builder& build) {
  const std::string_view way = call.keyword("interpolation").text;
  if (!way.empty() && way != "linear") AtenCall::refuse(cat("the interpolation '", way, "'"));
  Value* x = call.has(2) ? build.moveAxis(call.tensor(0), call.integer(2), 0) : build.reshape(call.tensor(0), {-1});
  Value* size = build.dim(x, 0);
  Value* ordered = build.topK(x, size, 0, false)[0];
  Value* position = build.mul(call.floats(1), build.cast(build.sub(size, 1), Element::F32));
  Value* below = build.unary(op::Floor, position);
  Value* low = build.gather(ordered, build.cast(below, Element::I64), 0);
  Value* high = build.gather(ordered, build.cast(build.unary(op::Ceil, position), Element::I64), 0);
  Value* share = placeAt(build, build.sub(position, below), 0, low->type.rank());
  Value* y = build.add(low, build.mul(build.sub(high, low), share));
  if (!call.flag(3)) return y;
  const int64_t rank = call.tensor(0)->type.rank();
  const int64_t first = position->type.rank() + (call.has(2) ? checkedAxis(call.integer(2), rank) : 0);
  return build.unsqueeze(y, compose::axisRange(first, first + (call.has(2) ? 1 : rank)));
}

// (x, sorted, wants the inverse, wants the counts), with the axis after x in `unique_dim`.
Object importUnique(AtenCall& call, Builder& build) {
  Value* x = call.tensor(0);
  const bool hasAxis = call.name == "unique_dim";
  const int64_t axis = hasAxis ? axisOf(x, call.integer(1)) : 0;
  call.ignoreFrom(1);
  const Distinct found = unique(build, hasAxis ? x : build.reshape(x, {-1}), axis, true);
  return call.tuple(
      {found.values, hasAxis ? found.inverse : build.reshape(found.inverse, {build.shapeOf(x)}), found.counts});
}

// (x, wants the inverse, wants the counts, axis), as in greedy CTC decoding.
Object importUniqueConsecutive(AtenCall& call, Builder& build) {
  call.ignoreFrom(1);
  if (call.has(3) && call.tensor(0)->type.rank() != 1) AtenCall::refuse("`dim` for more than a vector");
  Value* x = build.reshape(call.tensor(0), {-1});
  Value* places = build.iota(build.dim(x, 0));
  Value* differs = build.notEqual(x, build.gather(x, build.max(build.sub(places, 1), 0), 0));
  Value* starts = compose::placesOf(build, build.binary(op::Or, differs, build.equal(places, 0)));
  Value* ends = build.slice(build.list({starts, build.dim(x, 0)}), 0, 1, kEnd);
  Value* runs = build.apply(op::CumSum, {build.cast(differs, Element::I64)}, {{attr::axis, 0}});
  return call.tuple(
      {build.gather(x, starts, 0), build.reshape(runs, {build.shapeOf(call.tensor(0))}), build.sub(ends, starts)});
}

Value* importIsIn(AtenCall& call, Builder& build) {
  call.keyword("assume_unique");
  const Values x = promotedOperands(call, {0, 1});
  Value* column = build.unsqueeze(x[0], {-1});
  Value* matches = build.cast(build.equal(column, build.reshape(x[1], {-1})), Element::I32);
  Value* count = build.reduce(op::ReduceSum, matches, {-1}, false);
  return call.keyword("invert").integer != 0 ? build.equal(count, 0) : build.greater(count, 0);
}

}  // namespace

OpRows orderOps() {
  constexpr std::string_view kTies = "Of equal elements, the index may be another than PyTorch's.";
  return {
      {"cumprod", importCumProd},
      {"logcumsumexp", importLogCumSumExp},
      {"cummax cummin", importCumExtreme},
      {"median", importMedian, kTies},
      {"kthvalue", importKthValue, kTies},
      {"quantile", importQuantile, "With linear interpolation."},
      {"_unique2 unique_dim", importUnique},
      {"unique_consecutive", importUniqueConsecutive},
      {"isin", importIsIn},
  };
}

}  // namespace tomnn::torch
