#include "ops/builders/pooling.hpp"

#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "support/checked.hpp"

namespace tomnn::torch {
namespace {

// From the op's name, such as "max_pool2d".
int64_t axesOf(const AtenCall& call) { return call.name[call.name.find_first_of("123")] - '0'; }

// (x, kernel, strides, padding)
Pooling readPooling(AtenCall& call, int64_t axes) {
  Pooling pooling{call.perAxis(1, axes, {}), Window::plain(axes)};
  pooling.window.strides = call.perAxis(2, axes, pooling.kernel);
  const Ints pads = pooling.window.pads = call.perAxis(3, axes, {0});
  pooling.window.pads.insert(pooling.window.pads.end(), pads.begin(), pads.end());
  return pooling;
}

Pooling readMaxPooling(AtenCall& call, int64_t axes) {
  Pooling pooling = readPooling(call, axes);
  pooling.window.dilations = call.perAxis(4, axes, {1});
  pooling.ceil = call.flag(5);
  return pooling;
}

Value* importMaxPool(AtenCall& call, Builder& build) {
  return pool(build, op::MaxPool, call.batch(axesOf(call)), readMaxPooling(call, axesOf(call)));
}

// Where each channel's plane starts in a flattened batch of images. PyTorch's indexes count from there.
Value* planeStarts(Builder& build, Value* x, Value* planeSize) {
  Value* starts = build.mul(build.iota(compose::countOf(build, x, 0, 2)), planeSize);
  return placeAt(build, build.reshape(starts, {build.shapeOf(x, 0, 2)}), 0, x->type.rank());
}

Object importMaxPoolWithIndexes(AtenCall& call, Builder& build) {
  Value* x = call.batch(axesOf(call));
  const Pooling pooling = readMaxPooling(call, axesOf(call));
  Value* values = pool(build, op::MaxPool, x, pooling);
  Value* flat = maxPoolIndexes(build, x, pooling, false, false);
  return call.tuple({values, build.sub(flat, planeStarts(build, x, compose::countOf(build, x, 2, x->type.rank())))});
}

Value* importMaxUnpool(AtenCall& call, Builder& build) {
  Value* x = call.batch(axesOf(call));
  call.ignoreFrom(3);  // The strides and the padding are in the sizes.
  Operands shape = call.sizes(2);
  require(std::ssize(shape) == axesOf(call), "there is not one size for each axis");
  Value* area = build.scalar(Element::I64, 1);
  for (const Operand& size : shape) area = build.mul(area, size);
  shape.insert(shape.begin(), build.shapeOf(x, 0, 2));
  Value* places = build.add(planeStarts(build, x, area), call.indexes(1));
  return maxUnpool(build, x, places, build.list(shape));
}

Value* importAveragePool(AtenCall& call, Builder& build) {
  Value* x = call.batch(axesOf(call));
  Pooling pooling = readPooling(call, axesOf(call));
  pooling.ceil = call.flag(4);
  pooling.countPads = call.flag(5, true);
  if (!call.has(6)) return pool(build, op::AveragePool, x, pooling);
  // With all that a window reaches counted as padding, every average has the same divisor.
  Value* shape = build.shapeOf(pool(build, op::AveragePool, x, pooling));
  for (size_t axis = 0; axis < pooling.axes(); ++axis) pooling.window.pads[pooling.axes() + axis] = pooling.reach(axis);
  pooling.ceil = false;
  pooling.countPads = true;
  Value* y = build.reshape(pool(build, op::AveragePool, x, pooling), {shape});
  return build.mul(y, static_cast<float>(product(pooling.kernel)) / call.real(6));
}

// Bin i reaches from floor(i * size / bins) to ceil((i + 1) * size / bins).
Values binBoundsOf(Builder& build, Value* size, Operand bins) {
  Value* firsts = build.unsqueeze(build.mul(build.iota(bins), size), {1});
  return {build.div(firsts, bins), build.div(build.add(firsts, build.add(size, build.sub(bins, 1))), bins)};
}

// Replaces an axis with two: the bin, and the place in it. Short bins repeat their last element.
Value* takeBins(Builder& build, Value* x, int64_t axis, Operand bins) {
  Value* size = build.dim(x, axis);
  const Values bounds = binBoundsOf(build, size, bins);
  Value* places = build.add(bounds[0], build.iota(build.add(build.div(size, bins), 2)));
  return build.gather(x, build.min(places, build.sub(bounds[1], 1)), axis);
}

Value* poolBins(Builder& build, Value* x, int64_t axis, Operand bins, bool averages) {
  if (!averages) return build.reduce(op::ReduceMax, takeBins(build, x, axis, bins), {axis + 1}, false);
  Value* size = build.dim(x, axis);
  const Values bounds = binBoundsOf(build, size, bins);
  Value* starts = bounds[0];
  Value* ends = bounds[1];
  Value* places = build.iota(size);
  Value* inside = build.binary(op::And, build.greaterOrEqual(places, starts), build.less(places, ends));
  Value* weights = build.div(build.cast(inside, Element::F32), build.cast(build.sub(ends, starts), Element::F32));
  return build.moveAxis(build.matMul(build.moveAxis(x, axis, -1), build.transpose(weights, {1, 0})), -1, axis);
}

Operands binsOf(AtenCall& call) {
  const int64_t axes = axesOf(call);
  Operands bins = call.sizes(1);
  if (bins.size() == 1) bins.resize(static_cast<size_t>(axes), Operand(bins[0]));
  require(std::ssize(bins) == axes, "there is not one size for each axis");
  return bins;
}

Value* adaptivePool(AtenCall& call, Builder& build, bool averages) {
  const int64_t axes = axesOf(call);
  Value* x = call.batch(axes);
  const Operands bins = binsOf(call);
  Pooling even{{}, Window::plain(axes)};
  Ints whole;
  for (int64_t i = 0; i < axes; ++i) {
    if (bins[i].value != nullptr) continue;
    require(bins[i].integer > 0, "a size is not positive");
    const Dim size = x->type.dim(i + 2);
    if (bins[i].integer == 1) whole.push_back(i + 2);
    if (size.isStatic() && size.value() % bins[i].integer == 0) even.kernel.push_back(size.value() / bins[i].integer);
  }
  if (std::ssize(whole) < axes && std::ssize(even.kernel) == axes) {
    even.window.strides = even.kernel;
    return product(even.kernel) == 1 ? x : pool(build, averages ? op::AveragePool : op::MaxPool, x, even);
  }
  x = build.reduce(averages ? op::ReduceMean : op::ReduceMax, x, whole, true);
  for (int64_t i = 0; i < axes; ++i) {
    if (std::ranges::count(whole, i + 2) == 0) x = poolBins(build, x, i + 2, bins[i], averages);
  }
  return x;
}

Value* importAdaptiveAverage(AtenCall& call, Builder& build) { return adaptivePool(call, build, true); }

Object importAdaptiveMax(AtenCall& call, Builder& build) {
  Value* pooled = adaptivePool(call, build, false);
  Value* values = call.batch(axesOf(call));
  const int64_t rank = values->type.rank();
  Value* indexes = build.iota(compose::countOf(build, values, 2, rank));
  indexes = placeAt(build, build.reshape(indexes, {build.shapeOf(values, 2, rank)}), 2, rank);
  int64_t axis = 2;
  for (const Operand& bins : binsOf(call)) {
    Value* windows = takeBins(build, values, axis, bins);
    Value* places = takeBins(build, indexes, axis++, bins);
    Value* largest = build.reduce(op::ReduceMax, windows, {axis}, true);
    indexes = build.reduce(op::ReduceMin, build.select(build.less(windows, largest), kEnd, places), {axis}, false);
    values = build.squeeze(largest, {axis});
  }
  return call.tuple({pooled, indexes});
}

}  // namespace

OpRows poolingOps() {
  return {
      {"max_pool1d max_pool2d max_pool3d", importMaxPool},
      {"max_pool1d_with_indices max_pool2d_with_indices max_pool3d_with_indices", importMaxPoolWithIndexes},
      {"max_unpool2d max_unpool3d", importMaxUnpool},
      {"avg_pool1d avg_pool2d avg_pool3d", importAveragePool},
      {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d _adaptive_avg_pool3d",
       importAdaptiveAverage},
      {"adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d", importAdaptiveMax},
  };
}

}  // namespace tomnn::torch
