#include "ops/builders/shapes.hpp"

#include "ops/inference.hpp"

namespace tomnn::compose {
namespace {

// i64[count, rank]: 1 where an entry names an axis.
Value* matchAxes(Builder& build, Value* axes, int64_t rank) {
  Value* column = build.unsqueeze(wrapNegative(build, build.list({axes}), rank), {1});
  return build.cast(build.equal(column, build.iota(rank)), Element::I64);
}

Value* runningSum(Builder& build, Value* x) { return build.apply(op::CumSum, {x}, {{attr::axis, 0}}); }

int64_t countAxes(const Value* axes) { return product(toDims(axes->type.staticDims())).value(); }

}  // namespace

std::optional<Ints> knownInts(const Value* x) {
  if (isFloat(x->type.element)) return std::nullopt;
  if (const ConstantPtr constant = x->constant()) return toInts(*constant);
  return x->type.contents ? toNumbers(*x->type.contents) : std::nullopt;
}

std::optional<int64_t> knownInt(const Value* x) {
  const std::optional<Ints> known = knownInts(x);
  return known && known->size() == 1 ? std::optional(known->front()) : std::nullopt;
}

Ints axisRange(int64_t from, int64_t to) {
  Ints axes;
  for (int64_t axis = from; axis < to; ++axis) axes.push_back(axis);
  return axes;
}

Value* toScalar(Builder& build, Value* x) {
  require(x->type.count().value_or(1) == 1, "one element is needed, not ", describe(x->type));
  return x->type.hasRank() ? build.squeeze(x, axisRange(0, x->type.rank())) : build.reshape(x, {});
}

Value* countOf(Builder& build, Value* x, int64_t from, int64_t to) {
  if (from >= to) return build.scalar(Element::I64, 1);
  Value* count = build.dim(x, from);
  for (int64_t axis = from + 1; axis < to; ++axis) count = build.mul(count, build.dim(x, axis));
  return count;
}

Value* mergeAxesFrom(Builder& build, Value* x, int64_t axis) {
  const Dims& dims = x->type.dims();
  if (axis + 1 == std::ssize(dims)) return x;
  // With no elements, -1 could stand for any size.
  if (x->type.count() == 0)
    return build.reshape(x, {build.shapeOf(x, 0, axis), countOf(build, x, axis, x->type.rank())});
  Ints target(static_cast<size_t>(axis), 0);
  target.push_back(-1);
  return build.reshapeKeeping(x, target);
}

Value* wrapNegative(Builder& build, Value* positions, Operand size) {
  return build.select(build.less(positions, 0), build.add(positions, size), positions);
}

Value* axisMask(Builder& build, Value* axes, int64_t rank) {
  return build.greater(build.reduce(op::ReduceSum, matchAxes(build, axes, rank), {0}, false), 0);
}

Value* spreadOverAxes(Builder& build, Value* values, Value* axes, int64_t rank, int64_t fallback) {
  Value* placed = build.mul(matchAxes(build, axes, rank), build.unsqueeze(build.list({values}), {1}));
  Value* spread = build.reduce(op::ReduceSum, placed, {0}, false);
  return fallback == 0 ? spread : build.select(axisMask(build, axes, rank), spread, fallback);
}

Value* squeezeAt(Builder& build, Value* x, Value* axes) {
  const int64_t rank = x->type.rank();
  const int64_t left = rank - countAxes(axes);
  require(left >= 0, "more axes are squeezed than ", describe(x->type), " has");
  if (left == 0) return build.reshape(x, {});
  // Result axis j comes from the axis where the count of kept ones first exceeds j.
  Value* kept = build.cast(build.unary(op::Not, axisMask(build, axes, rank)), Element::I64);
  Value* before = build.lessOrEqual(runningSum(build, kept), build.unsqueeze(build.iota(left), {1}));
  Value* sources = build.reduce(op::ReduceSum, build.cast(before, Element::I64), {1}, false);
  return build.reshape(x, {build.gather(build.shapeOf(x), sources, 0)});
}

Value* unsqueezeAt(Builder& build, Value* x, Value* axes) {
  const int64_t rank = std::ssize(unknownDims(x->type.rank() + countAxes(axes)));
  Value* kept = build.cast(build.unary(op::Not, axisMask(build, axes, rank)), Element::I64);
  Value* sources = build.mul(runningSum(build, kept), kept);
  return build.reshape(x, {build.gather(build.list({1, build.shapeOf(x)}), sources, 0)});
}

Value* splitAround(Builder& build, Value* x, Value* axis) {
  const int64_t rank = x->type.rank();
  Value* chosen = wrapNegative(build, build.cast(toScalar(build, axis), Element::I64), rank);
  Value* axes = build.iota(rank);
  Value* shape = build.shapeOf(x);
  const auto count = [&](Value* mask) { return build.reduce(op::ReduceProd, build.select(mask, shape, 1), {0}, true); };
  return build.reshape(
      x, {count(build.less(axes, chosen)), count(build.equal(axes, chosen)), count(build.greater(axes, chosen))});
}

}  // namespace tomnn::compose
