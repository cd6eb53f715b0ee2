// topK(x, k)  ->  the runtime's TopKV2 along the last axis, with equal elements put in order
// The runtime sorts equal elements anyhow. Where the indexes are read, two more sorts on distinct integers settle which
// of them are taken and in what order.

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

struct Sorted {
  Value* values;
  Value* indexes;
};

Sorted unstableTop(Value* x, Value* k, bool largest, Builder& build) {
  // The runtime's own path for the one largest reads past short rows.
  const bool negates = largest && numberOf(k).value_or(1) == 1;
  Type type = x->type.withElement(x->type.element);
  type.shape = Dims(x->type.dims().begin(), x->type.dims().end() - 1);
  type.shape->push_back(k->type.contents && !k->type.contents->front().mayBeNegative() ? k->type.contents->front()
                                                                                       : Dim::unknown());
  const Node& top =
      build.createTyped(mnn_op::TopKV2, {negates ? build.unary(op::Neg, x) : x, k},
                        {{"sorted", true}, {"largest", largest && !negates}}, {type, type.withElement(Element::I64)});
  return {negates ? build.unary(op::Neg, top.result(0)) : top.result(0), top.result(1)};
}

Value* picked(Value* x, Value* indexes, Builder& build) {
  return build.apply(op::GatherElements, {x, indexes}, {{attr::axis, -1}, {attr::nonNegative, true}});
}

// The indexes of the k best, of which those equal to the last are the first such; ascending among equals.
Value* chosenIndexes(Value* x, Value* k, bool largest, Builder& build) {
  Value* size = build.dim(x, -1);
  Value* last = build.slice(unstableTop(x, build.min(build.max(k, 1), size), largest, build).values, -1, -1, kEnd);
  Value* isBetter = largest ? build.greater(x, last) : build.less(x, last);
  Value* tier = build.select(isBetter, 0, build.add(build.cast(build.notEqual(x, last), Element::I64), 1));
  return unstableTop(build.add(build.mul(tier, size), build.iota(size)), k, false, build).indexes;
}

// Numbers the runs of equal neighbours.
Value* runsOf(Value* sorted, Value* k, Builder& build) {
  Value* previous = build.gather(sorted, build.max(build.sub(build.iota(k), 1), 0), -1);
  return build.apply(op::CumSum, {build.cast(build.notEqual(sorted, previous), Element::I64)}, {{attr::axis, -1}});
}

// Sorts all k elements, equal ones by their position. Past 46,340 elements a key of 32 bits tells positions apart only
// coarsely, and a further sort settles the rest.
Sorted stableSort(Value* x, Value* k, bool largest, Builder& build) {
  const Sorted sorted = unstableTop(x, k, largest, build);
  Value* count = build.max(k, 1);
  Value* slots = build.max(build.min(k, build.div(kEnd, count)), 2);
  Sorted order = sorted;
  for (Value* span = count;;) {
    Value* coarseness = build.add(build.div(build.sub(span, 1), slots), 1);
    Value* place = span == count ? order.indexes : build.binary(op::FloorMod, order.indexes, span);
    Value* key = build.add(build.mul(runsOf(order.values, k, build), slots), build.div(place, coarseness));
    const Sorted byKey = unstableTop(key, k, false, build);
    order = {byKey.values, picked(order.indexes, byKey.indexes, build)};
    if (numberOf(coarseness).value_or(1) == 1) return {sorted.values, order.indexes};
    span = coarseness;
  }
}

Sorted stableTop(Value* x, Value* k, bool largest, Builder& build) {
  if (numberOf(k) == 1) {
    Value* best = build.apply(largest ? op::ArgMax : op::ArgMin, {x}, {{attr::axis, -1}});
    return {build.reduce(largest ? op::ReduceMax : op::ReduceMin, x, {-1}, true), build.unsqueeze(best, {-1})};
  }
  if (k->type.contents == Dims{x->type.dim(-1)}) return stableSort(x, k, largest, build);
  Value* chosen = chosenIndexes(x, k, largest, build);
  const Sorted sorted = stableSort(picked(x, chosen, build), k, largest, build);
  return {sorted.values, picked(chosen, sorted.indexes, build)};
}

}  // namespace

bool lowerTopK(Node& node, Rewriter& rewriter) {
  if (!node.is(op::TopK)) return false;
  const int64_t axis = node.get(attr::axis);
  const bool largest = node.get(attr::largest);
  Value* x = rewriter.moveAxis(node.operand(0), axis, -1);
  Value* k = rewriter.reshape(rewriter.cast(node.operand(1), Element::I64), {});
  const Sorted top =
      node.result(1)->uses().empty() ? unstableTop(x, k, largest, rewriter) : stableTop(x, k, largest, rewriter);
  return rewriter.replace(node, {rewriter.moveAxis(top.values, -1, axis), rewriter.moveAxis(top.indexes, -1, axis)});
}

}  // namespace tomnn
