// Ops that combine the elements that are sent to one place.
#include "import/torch/aten/table.hpp"
#include "ops/builders/arithmetic.hpp"
#include "ops/builders/fourier.hpp"
#include "ops/builders/indexing.hpp"
#include "ops/builders/scans.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::torch {
namespace {

// (x, axis, indexes, source), with an index for each element of the source or for each slice.
Value* scattered(AtenCall& call, Builder& build, std::string_view way, bool includesSelf) {
  Value* x = call.tensor(0);
  const int64_t axis = axisOf(x, call.integer(1));
  Value* indexes = call.indexes(2);
  Value* updates = build.cast(call.tensor(3), x->type.element);
  if (call.name == "index_reduce")
    indexes = build.expand(placeAt(build, indexes, axis, x->type.rank()), {build.shapeOf(updates)});
  if (updates->type.rank() == 0) updates = build.expand(updates, {build.shapeOf(indexes)});
  for (int64_t i = 0; i < indexes->type.rank(); ++i) {
    if (updates->type.dim(i) != indexes->type.dim(i)) updates = build.slice(updates, i, 0, build.dim(indexes, i));
  }
  const bool isExtreme = way == "amax" || way == "amin";
  const bool multiplies = way == "prod" || way == "multiply";
  require(isExtreme || multiplies || isAmong(way, {"", "add", "sum", "mean"}), "the reduction '", way,
          "' is not known");
  const std::string reduction = isExtreme ? cat(way.substr(1)) : multiplies ? "mul" : way.empty() ? "none" : "add";
  const auto filled = [&](Value* like, int number) {
    return build.fill({build.shapeOf(like)}, x->type.element, number);
  };
  // Any of the updates is neutral for their extreme.
  if (!includesSelf) x = build.scatter(x, indexes, isExtreme ? updates : filled(updates, multiplies ? 1 : 0), axis);
  Value* y = build.scatter(x, indexes, updates, axis, reduction);
  if (way != "mean") return y;
  Value* none = filled(x, includesSelf ? 1 : 0);
  Value* counts = build.max(build.scatter(none, indexes, filled(updates, 1), axis, "add"), 1);
  return isFloat(x->type.element) ? build.div(y, counts) : compose::floorDivide(build, y, counts);
}

Value* importScatter(AtenCall& call, Builder& build) {
  return scattered(call, build, call.name == "scatter_add" ? "add" : call.keyword("reduce").text, true);
}

Value* importScatterReduce(AtenCall& call, Builder& build) {
  return scattered(call, build, call.text(4), call.keyword("include_self") != Object::ofBool(false));
}

// (table, indexes, offsets, two flags for gradients around the mode, weights, has a last offset, padding index)
Object importEmbeddingBag(AtenCall& call, Builder& build) {
  constexpr int64_t kMean = 1;
  constexpr int64_t kMax = 2;
  call.ignoreFrom(3);
  Value* indexes = call.indexes(1);
  Value* offsets = call.indexes(2);
  Value* rows = build.gather(call.tensor(0), indexes, 0);
  if (call.has(6)) rows = build.mul(rows, build.unsqueeze(call.tensor(6), {1}));
  Value* bags = build.sub(compose::boundsReached(build, offsets, build.dim(indexes, 0)), 1);
  Value* count = build.sub(build.dim(offsets, 0), call.flag(7) ? 1 : 0);
  if (const int64_t padding = call.integer(8, -1); padding >= 0)
    bags = build.select(build.equal(indexes, padding), -1, bags);
  const int64_t mode = call.integer(4, 0);
  Value* y = compose::reduceSegments(build, rows, bags, count, mode == kMax ? "max" : "add",
                                     mode == kMax ? -kLargestFloat : 0);
  Value* sizes =
      compose::reduceSegments(build, build.fill({build.dim(indexes, 0), 1}, Element::F32, 1), bags, count, "add", 0);
  if (mode == kMean) y = build.div(y, build.max(sizes, 1));
  return call.firstOf(call.result(mode == kMax ? build.select(build.greater(sizes, 0), y, 0) : y), 4);
}

// (x, weights, least length)
Value* importBinCount(AtenCall& call, Builder& build) {
  Value* x = call.indexes(0);
  Value* count = build.reduce(op::ReduceMax, build.list({call.operand(2), build.add(x, 1)}), {0}, false);
  Value* weights = call.has(1) ? call.floats(1) : build.fill({build.shapeOf(x)}, Element::I64, 1);
  return compose::reduceSegments(build, weights, x, count, "add", 0);
}

// The gradient of `unfold`, which decompositions use to add frames up: (frames, shape, axis, size, step).
Value* importUnfoldBackward(AtenCall& call, Builder& build) {
  call.ignore(3);
  const Operands shape = call.sizes(1);
  const int64_t axis = checkedAxis(call.integer(2), std::ssize(shape));
  Value* sums = compose::overlapAdd(build, build.moveAxis(call.tensor(0), axis, -2), call.integer(4));
  return build.moveAxis(padAxis(build, sums, -1, 0, build.sub(shape[axis], build.dim(sums, -1)), 0), -1, axis);
}

}  // namespace

OpRows segmentOps() {
  return {
      {"scatter scatter_add", importScatter},
      {"scatter_reduce index_reduce", importScatterReduce},
      {"embedding_bag _embedding_bag _embedding_bag_forward_only", importEmbeddingBag},
      {"bincount", importBinCount},
      {"unfold_backward", importUnfoldBackward},
  };
}

}  // namespace tomnn::torch
