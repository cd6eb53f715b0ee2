#include "ops/builders/pooling.hpp"

#include <algorithm>

#include "import/torch/aten/table.hpp"
#include "ops/expansions/ops.hpp"
#include "support/checked.hpp"

namespace tomnn::torch {
namespace {

Value* batchOf(AtenCall& call, int64_t axes) {
  Value* x = call.tensor(0);
  require(x->type.rank() == axes + 2, "a batch with ", axes, " spatial axes is needed, not ", describe(x->type));
  return x;
}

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

template <int64_t axes>
Value* importMaxPool(AtenCall& call, Builder& build) {
  return pool(build, op::MaxPool, batchOf(call, axes), readMaxPooling(call, axes));
}

// Where each channel's plane starts in a flattened batch of images. PyTorch's indexes count from there.
Value* planeStarts(Builder& build, Value* x, Value* planeSize) {
  Value* starts = build.mul(build.iota(compose::countOf(build, x, 0, 2)), planeSize);
  return build.reshape(starts, {build.shapeOf(x, 0, 2), 1, 1});
}

Object importMaxPoolWithIndexes(AtenCall& call, Builder& build) {
  Value* x = batchOf(call, 2);
  const Pooling pooling = readMaxPooling(call, 2);
  Value* values = pool(build, op::MaxPool, x, pooling);
  Value* flat = maxPoolIndexes(build, x, pooling, false, false);
  return call.tuple({values, build.sub(flat, planeStarts(build, x, compose::countOf(build, x, 2, 4)))});
}

Value* importMaxUnpool(AtenCall& call, Builder& build) {
  Value* x = batchOf(call, 2);
  const Operands sizes = call.sizes(2);
  require(sizes.size() == 2, "there is not one size for each axis");
  Value* starts = planeStarts(build, x, build.mul(build.scalar(Element::I64, sizes[0]), sizes[1]));
  return maxUnpool(build, x, build.add(call.indexes(1), starts),
                   build.list({build.shapeOf(x, 0, 2), sizes[0], sizes[1]}));
}

template <int64_t axes>
Value* importAveragePool(AtenCall& call, Builder& build) {
  Pooling pooling = readPooling(call, axes);
  pooling.ceil = call.flag(4);
  pooling.countPads = call.flag(5, true);
  return pool(build, op::AveragePool, batchOf(call, axes), pooling);
}

// Bin i reaches from floor(i * size / bins) to ceil((i + 1) * size / bins).
Value* poolBins(Builder& build, Value* x, int64_t axis, Operand bins, bool averages) {
  Value* size = build.dim(x, axis);
  Value* firsts = build.unsqueeze(build.mul(build.iota(bins), size), {1});
  Value* starts = build.div(firsts, bins);
  Value* ends = build.div(build.add(firsts, build.add(size, build.sub(bins, 1))), bins);
  if (!averages) {
    // Short bins repeat their last element.
    Value* longest = build.add(build.div(size, bins), 2);
    Value* places = build.min(build.add(starts, build.iota(longest)), build.sub(ends, 1));
    return build.reduce(op::ReduceMax, build.gather(x, places, axis), {axis + 1}, false);
  }
  Value* places = build.iota(size);
  Value* inside = build.binary(op::And, build.greaterOrEqual(places, starts), build.less(places, ends));
  Value* weights = build.div(build.cast(inside, Element::F32), build.cast(build.sub(ends, starts), Element::F32));
  return build.moveAxis(build.matMul(build.moveAxis(x, axis, -1), build.transpose(weights, {1, 0})), -1, axis);
}

Value* adaptivePool(AtenCall& call, Builder& build, int64_t axes, bool averages) {
  Value* x = batchOf(call, axes);
  Operands bins = call.sizes(1);
  if (bins.size() == 1) bins.resize(static_cast<size_t>(axes), Operand(bins[0]));
  require(std::ssize(bins) == axes, "there is not one size for each axis");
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

template <int64_t axes>
Value* importAdaptiveAverage(AtenCall& call, Builder& build) {
  return adaptivePool(call, build, axes, true);
}

template <int64_t axes>
Object importAdaptiveMax(AtenCall& call, Builder& build) {
  const Object values = call.result(adaptivePool(call, build, axes, false));
  return call.heap.make(Kind::Tuple, {values, Object::lost("the indexes of an adaptive max pool are not supported")});
}

}  // namespace

OpRows poolingOps() {
  constexpr std::string_view kNoIndexes = "Without the indexes.";
  constexpr std::string_view kNoDivisor = "Without `divisor_override`.";
  return {
      {"max_pool1d", importMaxPool<1>},
      {"max_pool2d", importMaxPool<2>},
      {"max_pool3d", importMaxPool<3>},
      {"max_pool2d_with_indices", importMaxPoolWithIndexes},
      {"max_unpool2d", importMaxUnpool},
      {"avg_pool1d", importAveragePool<1>},
      {"avg_pool2d", importAveragePool<2>, kNoDivisor},
      {"avg_pool3d", importAveragePool<3>, kNoDivisor},
      {"adaptive_avg_pool1d", importAdaptiveAverage<1>},
      {"adaptive_avg_pool2d", importAdaptiveAverage<2>},
      {"adaptive_avg_pool3d", importAdaptiveAverage<3>},
      {"adaptive_max_pool1d", importAdaptiveMax<1>, kNoIndexes},
      {"adaptive_max_pool2d", importAdaptiveMax<2>, kNoIndexes},
      {"adaptive_max_pool3d", importAdaptiveMax<3>, kNoIndexes},
  };
}

}  // namespace tomnn::torch
