// Both pools are separable, so their expansions take one axis at a time.
#include "ops/expansions/pooling.hpp"

#include <algorithm>

#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/inference.hpp"
#include "support/bounds.hpp"

namespace tomnn {
namespace {

// Bounds the work of an expansion, and keeps a window's span far from overflow.
constexpr int64_t kLongestKernel = int64_t{1} << 20;

// Up to this kernel size, one strided slice a tap is faster than a Gather.
constexpr int64_t kMostSlicedTaps = 8;

// i64[kernel, windows]: positions in the padded axis.
Value* windowPositions(Builder& build, const Pooling& pooling, size_t axis, Value* count) {
  Value* taps = build.mul(build.iota(pooling.kernel[axis]), pooling.window.dilations[axis]);
  return build.add(build.unsqueeze(taps, {1}), build.mul(build.iota(count), pooling.window.strides[axis]));
}

// f32[windows]: how many elements of each count towards its average.
Value* divisors(Builder& build, Value* size, const Pooling& pooling, size_t axis, const WindowPlacement& placement) {
  Value* positions = windowPositions(build, pooling, axis, placement.count);
  Value* end = build.add(size, placement.before);
  Value* counted = pooling.countPads ? build.less(positions, build.add(end, placement.after))
                                     : build.binary(op::And, build.greaterOrEqual(positions, placement.before),
                                                    build.less(positions, end));
  return build.max(build.reduce(op::ReduceSum, build.cast(counted, Element::F32), {0}, false), 1);
}

constexpr auto kPoolKeys = takesWindowAnd<attr::kernel, attr::ceil, attr::countPads>;

Types inferPool(const Call& call) {
  requireFloat(call, 0);
  const Pooling pooling = Pooling::of(call.attributes);
  const auto rank = static_cast<int64_t>(pooling.axes()) + 2;
  Dims dims = call.type(0).shape.value_or(unknownDims(rank));
  require(std::ssize(dims) == rank, "a window of ", pooling.axes(), " axes does not fit ", describe(call.type(0)));
  Window window = pooling.window;
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    window.pads[pooling.axes() + axis] = pooling.reach(axis);
    dims[axis + 2] = window.resultSize(axis, dims[axis + 2], pooling.kernel[axis]);
  }
  return {{Element::F32, dims}};
}

}  // namespace

Pooling Pooling::of(const Attributes& attributes) {
  const Ints& kernel = attributes.get(attr::kernel);
  require(!kernel.empty(), "the kernel has no axes");
  Pooling pooling{kernel, Window::of(attributes, std::ssize(kernel)), attributes.get(attr::ceil),
                  attributes.get(attr::countPads)};
  for (const int64_t size : kernel) require(size > 0, "the kernel ", kernel, " must be positive");
  requireAtMost(std::ranges::max(kernel), kLongestKernel, "elements on an axis of its kernel");
  return pooling;
}

Attributes Pooling::attributes() const {
  Attributes result = window.attributes();
  result.set({attr::kernel, kernel});
  if (ceil) result.set({attr::ceil, true});
  if (countPads) result.set({attr::countPads, true});
  return result;
}

int64_t Pooling::reach(size_t axis) const {
  const int64_t after = window.pads[axes() + axis];
  if (!ceil || window.same) return after;
  return std::max(after, std::min(after + window.strides[axis], span(axis)) - 1);
}

WindowPlacement placeWindows(Builder& build, Value* x, const Pooling& pooling, size_t axis, bool oddFirst) {
  Value* size = build.dim(x, static_cast<int64_t>(axis) + 2);
  const int64_t stride = pooling.window.strides[axis];
  if (pooling.window.same) {
    Value* count = build.div(build.add(size, stride - 1), stride);
    Value* total = build.max(build.sub(build.add(build.mul(count, stride), pooling.span(axis) - stride), size), 0);
    Value* before = build.div(build.add(total, oddFirst ? 1 : 0), 2);
    Value* after = build.sub(total, before);
    return {before, after, after, count};
  }
  const int64_t before = pooling.window.pads[axis];
  const int64_t reach = pooling.reach(axis);
  return {build.scalar(Element::I64, before), build.scalar(Element::I64, pooling.window.pads[pooling.axes() + axis]),
          build.scalar(Element::I64, reach),
          build.div(build.add(size, before + reach - pooling.span(axis) + stride), stride)};
}

Value* takeWindows(Builder& build, Value* x, const Pooling& pooling, size_t axis, const WindowPlacement& placement,
                   Operand filler) {
  const int64_t at = static_cast<int64_t>(axis) + 2;
  const bool padded = pooling.window.same || pooling.window.pads[axis] > 0 || pooling.reach(axis) > 0;
  if (padded) x = padAxis(build, x, at, placement.before, placement.reach, filler);
  const int64_t kernel = pooling.kernel[axis];
  if (kernel > kMostSlicedTaps) return build.gather(x, windowPositions(build, pooling, axis, placement.count), at);
  Values taps;
  const int64_t dilation = pooling.window.dilations[axis];
  for (int64_t tap = 0; tap < kernel; ++tap) {
    const int64_t end = tap == kernel - 1 ? kEnd : (tap + 1 - kernel) * dilation;
    taps.push_back(build.unsqueeze(build.slice(x, at, tap * dilation, end, pooling.window.strides[axis]), {at}));
  }
  return build.concat(taps, at);
}

Values expandMaxPool(Builder& build, const Values& operands, const Attributes& attributes) {
  const Pooling pooling = Pooling::of(attributes);
  Value* x = operands[0];
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    Value* windows = takeWindows(build, x, pooling, axis, placeWindows(build, x, pooling, axis), -kFloatInfinity);
    x = build.reduce(op::ReduceMax, windows, {static_cast<int64_t>(axis) + 2}, false);
  }
  return {x};
}

Values expandAveragePool(Builder& build, const Values& operands, const Attributes& attributes) {
  const Pooling pooling = Pooling::of(attributes);
  Value* x = operands[0];
  for (size_t axis = 0; axis < pooling.axes(); ++axis) {
    const int64_t at = static_cast<int64_t>(axis) + 2;
    const WindowPlacement placement = placeWindows(build, x, pooling, axis);
    Value* counts = divisors(build, build.dim(x, at), pooling, axis, placement);
    Value* sums = build.reduce(op::ReduceSum, takeWindows(build, x, pooling, axis, placement, 0), {at}, false);
    x = build.div(sums, placeAt(build, counts, at, x->type.rank()));
  }
  return {x};
}

const OpDef op::MaxPool{"MaxPool", 1, 1, inferPool, evaluateBy<expandMaxPool>, {}, kPoolKeys};
const OpDef op::AveragePool{"AveragePool", 1, 1, inferPool, evaluateBy<expandAveragePool>, {}, kPoolKeys};

}  // namespace tomnn
