#include "ops/builders/channels_last.hpp"

#include <algorithm>

#include "ops/builders/pooling.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/inference.hpp"
#include "support/checked.hpp"

namespace tomnn::compose {
namespace {

Ints joined(Ints first, const Ints& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t staticDim(const Value* weight, int64_t axis) {
  const Dim& dim = weight->type.dim(axis);
  if (!dim.isStatic()) fail(Code::NeedsShape, "the size of the weights must be known at conversion time");
  require(dim.value() > 0, "the weights are empty");
  return dim.value();
}

void requireBlock(const Value* x, const Ints& block) {
  require(
      !block.empty() && std::ranges::min(block) >= 1 && product(block) <= kEnd && x->type.rank() > std::ssize(block),
      "blocks of ", block, " do not fit ", describe(x->type));
}

// The padding before and after a transposed convolution's axis, if it is known at conversion time. A negative one
// after it adds elements.
std::optional<std::pair<int64_t, int64_t>> knownCrop(const Dim& from, const Dim& to, const Window& window, size_t axis,
                                                     int64_t span) {
  const int64_t stride = window.strides[axis];
  const bool isStatic = from.isStatic() && to.isStatic();
  if (!isStatic && to != from * stride) return std::nullopt;
  const int64_t excess = span - stride + (isStatic ? (from * stride - to).value() : 0);
  int64_t before = window.pads[axis];
  if (window.same) {
    const int64_t unused = isStatic ? ceilDiv(to.value(), stride) * stride - to.value() : 0;
    before = std::max<int64_t>(span - stride + unused, 0) / 2;
  }
  return std::pair(before, excess - before);
}

}  // namespace

Value* toChannelsFirst(Builder& build, Value* x, size_t spatialAxes) {
  const auto last = static_cast<int64_t>(spatialAxes) + 1;
  return build.transpose(x, joined({0, last}, axisRange(1, last)));
}

Value* toChannelsLast(Builder& build, Value* x, size_t spatialAxes) {
  return build.transpose(x, joined(joined({0}, axisRange(2, static_cast<int64_t>(spatialAxes) + 2)), {1}));
}

Value* convLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window) {
  x = toChannelsFirst(build, x, window.axes());
  int64_t group = 1;
  if (x->type.hasRank() && x->type.dim(1).isStatic() && weight->type.hasRank() && weight->type.dim(1).isStatic())
    group = std::max<int64_t>(x->type.dim(1).value() / staticDim(weight, 1), 1);
  return toChannelsLast(build, build.conv(x, weight, bias, window, group), window.axes());
}

Value* depthwiseConvLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window) {
  const auto axes = static_cast<int64_t>(window.axes());
  require(weight->type.rank() == axes + 2, "weights of ", describe(weight->type), " do not fit ", axes,
          " spatial axes");
  const int64_t channels = staticDim(weight, axes);
  Operands shape{checkedMul(channels, staticDim(weight, axes + 1)), 1};
  for (int64_t axis = 0; axis < axes; ++axis) shape.emplace_back(staticDim(weight, axis));
  weight = build.reshape(build.transpose(weight, joined({axes, axes + 1}, axisRange(0, axes))), shape);
  Value* result = build.conv(toChannelsFirst(build, x, window.axes()), weight, bias, window, channels);
  return toChannelsLast(build, result, window.axes());
}

Value* convTransposeLast(Builder& build, Value* x, Value* weight, Value* bias, const Window& window, Value* shape) {
  const size_t axes = window.axes();
  const auto rank = static_cast<int64_t>(axes) + 2;
  Window::of(window.attributes(), rank - 2);
  require(shape->type.count().value_or(rank) == rank && !isFloat(shape->type.element), "a shape of ",
          describe(shape->type), " does not fit ", axes, " spatial axes");
  x = toChannelsFirst(build, x, axes);
  const Dims sizes = shape->type.contents.value_or(unknownDims(rank));
  Window cropping = window;
  cropping.same = false;
  Ints extra(axes, 0);
  Ints liveAxes;
  for (size_t axis = 0; axis < axes; ++axis) {
    const auto at = static_cast<int64_t>(axis) + 2;
    const Dim from = x->type.hasRank() ? x->type.dim(at) : Dim::unknown();
    const auto crop = knownCrop(from, sizes[axis + 1], window, axis, window.span(axis, staticDim(weight, at)));
    if (!crop) liveAxes.push_back(at);
    // Otherwise the axis is made as long as any shape can ask for, and cut at run time.
    const auto [before, after] = crop.value_or(std::pair(int64_t{0}, 1 - window.strides[axis]));
    cropping.pads[axis] = before;
    cropping.pads[axes + axis] = std::max<int64_t>(after, 0);
    extra[axis] = std::max<int64_t>(-after, 0);
  }
  Attributes attributes = cropping.attributes();
  if (std::ranges::max(extra) > 0) attributes.set({attr::outputPads, extra});
  Value* y = build.apply(op::ConvTranspose, bias != nullptr ? Values{x, weight, bias} : Values{x, weight}, attributes);
  for (const int64_t at : liveAxes) {
    const auto axis = static_cast<size_t>(at - 2);
    Value* size = entryOf(build, shape, at - 1);
    Value* before = build.scalar(Element::I64, window.pads[axis]);
    if (window.same) {
      Value* inLastStep = build.binary(op::FloorMod, build.sub(size, 1), window.strides[axis]);
      before = build.div(build.max(build.sub(window.span(axis, staticDim(weight, at)) - 1, inLastStep), 0), 2);
    }
    y = build.slice(y, at, before, build.add(before, size));
  }
  return toChannelsLast(build, y, axes);
}

Value* poolLast(Builder& build, const OpDef& op, Value* x, const Pooling& pooling) {
  return toChannelsLast(build, pool(build, op, toChannelsFirst(build, x, pooling.axes()), pooling), pooling.axes());
}

Value* resizeLast(Builder& build, Value* x, Value* size, std::string_view mode, bool alignCorners, bool halfPixel) {
  require(!(alignCorners && halfPixel), "a resize cannot align both corners and pixel centres");
  Resampling resampling{.axes = {2, 3}, .mode = std::string(mode)};
  const bool nearest = mode == "nearest";
  resampling.bySteps = nearest;
  if (alignCorners) resampling.coordinates = "alignCorners";
  if (halfPixel) resampling.coordinates = nearest ? "pixelCentre" : "halfPixel";
  if (nearest && alignCorners) resampling.rounding = "halfUp";
  if (mode == "cubic" && halfPixel) {
    resampling.cubicA = -0.5F;
    resampling.excludeOutside = true;
  }
  x = toChannelsFirst(build, nearest ? x : build.cast(x, Element::F32), 2);
  return toChannelsLast(build, build.apply(op::Resize, {x, build.list({size})}, resampling.attributes()), 2);
}

Value* padByPairs(Builder& build, Value* x, Value* pads, Operand value, std::string_view mode) {
  return build.pad(x, {build.transpose(build.reshape(pads, {-1, 2}), {1, 0})}, value, mode);
}

Value* spaceToBatch(Builder& build, Value* x, const Ints& block, Value* pads) {
  requireBlock(x, block);
  const int64_t axes = std::ssize(block);
  const int64_t rank = x->type.rank();
  const std::optional<Ints> known = knownInts(pads);
  if (!known || std::ranges::count(*known, 0) != std::ssize(*known))
    x = padByPairs(build, x, build.list({0, 0, pads, build.ints(Ints(2 * (rank - axes - 1), 0))}));
  Operands split{build.dim(x, 0)};
  Operands result{build.mul(build.dim(x, 0), product(block))};
  Ints offsets;
  Ints positions{0};
  for (int64_t axis = 0; axis < axes; ++axis) {
    Value* count = build.div(build.dim(x, axis + 1), block[axis]);
    split.insert(split.end(), {count, block[axis]});
    result.emplace_back(count);
    positions.push_back(2 * axis + 1);
    offsets.push_back(2 * axis + 2);
  }
  for (Operands* shape : {&split, &result}) shape->emplace_back(build.shapeOf(x, axes + 1, rank));
  const Ints perm = joined(joined(offsets, positions), axisRange(2 * axes + 1, rank + axes));
  return build.reshape(build.transpose(build.reshape(x, split), perm), result);
}

Value* batchToSpace(Builder& build, Value* x, const Ints& block, Value* crops) {
  requireBlock(x, block);
  const int64_t axes = std::ssize(block);
  const int64_t rank = x->type.rank();
  Value* batch = build.div(build.dim(x, 0), product(block));
  Operands result{batch};
  Ints perm{axes};
  for (int64_t axis = 0; axis < axes; ++axis) {
    result.emplace_back(build.mul(build.dim(x, axis + 1), block[axis]));
    perm.insert(perm.end(), {axes + 1 + axis, axis});
  }
  result.emplace_back(build.shapeOf(x, axes + 1, rank));
  Value* split = build.reshape(x, {build.ints(block), batch, build.shapeOf(x, 1, rank)});
  x = build.reshape(build.transpose(split, joined(perm, axisRange(2 * axes + 1, rank + axes))), result);
  crops = build.list({crops});
  for (int64_t axis = 0; axis < axes; ++axis) {
    Value* before = entryOf(build, crops, 2 * axis);
    Value* after = entryOf(build, crops, 2 * axis + 1);
    if (knownInts(before) == Ints{0} && knownInts(after) == Ints{0}) continue;
    x = build.slice(x, axis + 1, before, build.sub(build.dim(x, axis + 1), after));
  }
  return x;
}

Value* spaceToDepthLast(Builder& build, Value* x, int64_t block) {
  requireBlock(x, {block, block});
  require(x->type.rank() == 4, "an image has 4 axes, unlike ", describe(x->type));
  Value* batch = build.dim(x, 0);
  Value* height = build.div(build.dim(x, 1), block);
  Value* width = build.div(build.dim(x, 2), block);
  Value* row = build.mul(build.dim(x, 3), block);
  Value* blocks = build.transpose(build.reshape(x, {batch, height, block, width, row}), {0, 1, 3, 2, 4});
  return build.reshape(blocks, {batch, height, width, build.mul(row, block)});
}

Value* depthToSpaceLast(Builder& build, Value* x, int64_t block) {
  requireBlock(x, {block, block});
  require(x->type.rank() == 4, "an image has 4 axes, unlike ", describe(x->type));
  Value* batch = build.dim(x, 0);
  Value* height = build.dim(x, 1);
  Value* width = build.dim(x, 2);
  Value* row = build.div(build.dim(x, 3), block);
  Value* rows = build.transpose(build.reshape(x, {batch, height, width, block, row}), {0, 1, 3, 2, 4});
  return build.reshape(rows, {batch, build.mul(height, block), build.mul(width, block), build.div(row, block)});
}

}  // namespace tomnn::compose
