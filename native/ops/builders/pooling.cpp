#include "ops/builders/pooling.hpp"

#include <numeric>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"

namespace tomnn {
namespace {

// Returns x, with its rank known.
Value* fitted(Builder& build, Value* x, const Pooling& pooling) {
  Pooling::of(pooling.attributes());
  return assumeRank(build, x, std::ssize(pooling.kernel) + 2);
}

// A window that pads more at the beginning is the mirror image of one that pads more at the end.
Value* poolMirrored(Builder& build, const OpDef& op, Value* x, const Pooling& pooling) {
  const auto mirror = [&](Value* value) {
    for (int64_t axis = 2; axis < value->type.rank(); ++axis) value = build.reverse(value, axis);
    return value;
  };
  return mirror(build.apply(op, {mirror(x)}, pooling.attributes()));
}

// Spells out the padding of a `same` window whose odd element comes first. False when it depends on an open size.
bool spellOutOddFirst(const Type& x, Pooling& pooling) {
  Ints sizes;
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    const Dim& size = x.dims()[axis + 2];
    if (!size.isStatic() && pooling.window.strides[axis] > 1) return false;
    sizes.push_back(size.isStatic() ? size.value() : 1);
  }
  pooling.window = pooling.window.explicitFor(sizes, pooling.kernel);
  pooling.ceil = false;
  Ints& pads = pooling.window.pads;
  for (size_t axis = 0; axis < pooling.axes(); ++axis) std::swap(pads[axis], pads[pooling.axes() + axis]);
  return true;
}

Value* elementCount(Builder& build, Value* shape) { return build.reduce(op::ReduceProd, shape, {0}, false); }

}  // namespace

Value* pool(Builder& build, const OpDef& op, Value* x, Pooling pooling, bool oddFirst) {
  const Element element = x->type.element;
  x = build.cast(fitted(build, x, pooling), Element::F32);
  if (oddFirst && pooling.window.same && !spellOutOddFirst(x->type, pooling)) {
    return build.cast(poolMirrored(build, op, x, pooling), element);
  }
  return build.cast(build.apply(op, {x}, pooling.attributes()), element);
}

Value* normPool(Builder& build, Value* x, Pooling pooling, float p, bool oddFirst) {
  require(p > 0, "the norm's order ", p, " must be positive");
  x = fitted(build, x, pooling);
  // With all that a window reaches counted as padding, every average has the same divisor.
  float elements = 1;
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    pooling.window.pads[pooling.axes() + axis] = pooling.reach(axis);
    elements *= static_cast<float>(pooling.kernel[axis]);
  }
  pooling.ceil = false;
  pooling.countPads = true;
  Value* powers = p == 2 ? build.mul(x, x) : build.unary(op::Abs, x);
  if (p != 1 && p != 2) powers = build.binary(op::Pow, powers, p);
  Value* sums = build.mul(pool(build, op::AveragePool, powers, pooling, oddFirst), elements);
  if (p == 1) return sums;
  return p == 2 ? build.unary(op::Sqrt, sums) : build.binary(op::Pow, sums, 1 / p);
}

Value* maxPoolIndexes(Builder& build, Value* x, const Pooling& pooling, bool oddFirst, bool columnMajor) {
  x = fitted(build, x, pooling);
  Value* shape = build.shapeOf(x);
  Value* all = build.iota(elementCount(build, shape));
  Value* indexes = build.reshape(all, {shape});
  Value* values = build.cast(x, Element::F32);
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    const Ints at{static_cast<int64_t>(axis) + 2};
    const WindowPlacement placement = placeWindows(build, x, pooling, axis, oddFirst);
    Value* windows = takeWindows(build, values, pooling, axis, placement, -kFloatInfinity);
    Value* largest = build.reduce(op::ReduceMax, windows, at, true);
    Value* places = takeWindows(build, indexes, pooling, axis, placement, kEnd);
    indexes = build.reduce(op::ReduceMin, build.select(build.less(windows, largest), kEnd, places), at, false);
    values = build.squeeze(largest, at);
  }
  if (!columnMajor) return indexes;
  Ints perm(x->type.rank());
  std::iota(perm.rbegin(), perm.rend(), 2);  // 0, 1, then the spatial axes in reverse.
  perm[0] = 0;
  perm[1] = 1;
  Value* renumbered = build.transpose(build.reshape(all, {build.gather(shape, build.ints(perm), 0)}), perm);
  return build.gather(build.reshape(renumbered, {-1}), indexes, 0);
}

Value* unpooledShape(Builder& build, Value* x, const Pooling& pooling) {
  x = fitted(build, x, pooling);
  const Window& window = pooling.window;
  Operands sizes{build.shapeOf(x, 0, 2)};
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    const int64_t rest =
        pooling.span(axis) - window.strides[axis] - window.pads[axis] - window.pads[pooling.axes() + axis];
    sizes.emplace_back(build.add(build.mul(build.dim(x, static_cast<int64_t>(axis) + 2), window.strides[axis]), rest));
  }
  return build.list(sizes);
}

Value* maxUnpool(Builder& build, Value* x, Value* indexes, Value* shape) {
  Value* zeros = build.fill({elementCount(build, shape)}, x->type.element, 0);
  Value* flat = build.scatterND(zeros, build.reshape(indexes, {-1, 1}), build.reshape(x, {-1}));
  return build.reshape(flat, {shape});
}

}  // namespace tomnn
