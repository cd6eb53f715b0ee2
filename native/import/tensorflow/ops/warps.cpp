// Resampling with wide filters, and projective transforms.
#include <numbers>

#include "import/tensorflow/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/builders/strided_slice.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::tensorflow {
namespace {

// Gives how much each pixel of an axis adds to each new one, from their numbers as [pixels, 1] and [new pixels].
using Filter = std::function<Value*(int64_t axis, Value* pixels, Value* places, Value* from, Value* to)>;

Value* filtered(TfNode& node, Builder& build, const Filter& filter) {
  Value* x = build.cast(node.input(0, 4), Element::F32);
  for (const int64_t axis : {1, 2}) {
    Value* size = compose::entryOf(build, node.input(1, 1), axis - 1);
    const Values numbers{build.unsqueeze(realIota(build, build.dim(x, axis)), {1}), realIota(build, size),
                         realDim(build, x, axis)};
    Value* weights = filter(axis - 1, numbers[0], numbers[1], numbers[2], build.cast(size, Element::F32));
    x = build.moveAxis(build.matMul(build.moveAxis(x, axis, 3), weights), 3, axis);
  }
  return x;
}

Value* importResizeArea(TfNode& node, Builder& build) {
  const bool alignsCorners = node.flag("align_corners");
  return filtered(node, build, [&](int64_t /*axis*/, Value* pixels, Value* places, Value* from, Value* to) {
    Value* step = build.div(from, to);
    Value* last = build.sub(from, 1);
    if (alignsCorners) step = build.select(build.greater(to, 1), build.div(last, build.max(build.sub(to, 1), 1)), step);
    Value* starts = build.mul(places, step);
    // The last pixel goes on past the edge.
    Value* ends = build.add(build.select(build.less(pixels, last), pixels, build.add(from, step)), 1);
    Value* shared = build.min(build.add(starts, step), ends);
    return build.div(build.unary(op::Relu, build.sub(shared, build.max(starts, pixels))), step);
  });
}

Value* kernelWeight(TfNode& node, Builder& build, Value* distance) {
  const std::string kernel = node.text("kernel_type", "lanczos3");
  const auto within = [&](float radius, Value* weight) {
    return build.select(build.less(distance, radius), weight, 0);
  };
  if (kernel == "triangle") return build.unary(op::Relu, build.sub(1, distance));
  if (kernel == "keyscubic") return cubicWeight(build, distance, -0.5F);
  if (kernel == "box") return build.mul(build.sub(1, build.unary(op::Sign, build.sub(distance, 0.5F))), 0.5F);
  if (kernel == "gaussian") return within(1.5F, build.unary(op::Exp, build.mul(build.mul(distance, distance), -2)));
  if (kernel == "mitchellcubic") {
    const auto cubic = [&](float a, float b, float c, float d) {
      return build.add(build.mul(build.add(build.mul(build.add(build.mul(distance, a), b), distance), c), distance), d);
    };
    const Values pieces{cubic(7.0F / 6, -2, 0, 8.0F / 9), cubic(-7.0F / 18, 2, -10.0F / 3, 16.0F / 9)};
    return within(2, build.select(build.less(distance, 1), pieces[0], pieces[1]));
  }
  if (!isAmong(kernel, {"lanczos1", "lanczos3", "lanczos5"})) node.refuse("kernel_type");
  const auto radius = static_cast<float>(kernel.back() - '0');
  const auto sinc = [&](double factor) {
    Value* angle = build.mul(build.clamp(distance, 1e-3F, radius), factor);
    return build.div(build.unary(op::Sin, angle), angle);
  };
  Value* inner = sinc(std::numbers::pi);
  return within(radius, build.mul(inner, sinc(std::numbers::pi / radius)));
}

// (images, size, scales, translations)
Value* importScaleAndTranslate(TfNode& node, Builder& build) {
  return filtered(node, build, [&](int64_t axis, Value* pixels, Value* places, Value* from, Value* /*to*/) {
    Value* step = build.div(1, entryAt(build, node.input(2, 1), 0, axis));
    Value* shift = build.mul(entryAt(build, node.input(3, 1), 0, axis), step);
    Value* centres = build.sub(build.mul(build.add(places, 0.5F), step), shift);
    Value* distances = build.unary(op::Abs, build.sub(build.add(pixels, 0.5F), centres));
    if (node.flag("antialias", true)) distances = build.div(distances, build.max(step, 1));
    Value* weights = kernelWeight(node, build, distances);
    Value* total = build.reduce(op::ReduceSum, weights, {0}, false);
    weights = build.div(weights, build.select(build.notEqual(total, 0), total, 1));
    return build.select(build.notEqual(build.clamp(centres, 0, from), centres), 0, weights);
  });
}

// Where a position outside an axis is read.
Value* broughtInside(TfNode& node, Builder& build, Value* at, Value* size) {
  const std::string mode = node.text("fill_mode", "CONSTANT");
  if (mode == "CONSTANT") return at;
  Value* last = build.sub(size, 1);
  const auto times = [&](Value* distance, Value* period) {
    return build.unary(op::Floor, build.div(distance, build.max(period, 1)));
  };
  Value* isBefore = build.less(at, 0);
  Value* back = build.unary(op::Neg, at);
  if (mode == "WRAP") {
    Value* laps = build.unary(op::Neg, build.add(times(back, last), 1));
    Value* later = build.select(build.greater(at, last), times(at, last), 0);
    at = build.sub(at, build.mul(build.select(isBefore, laps, later), size));
  } else if (mode == "REFLECT") {
    Value* period = build.mul(size, 2);
    Value* distance = build.unary(op::Abs, at);
    distance = build.sub(distance, build.mul(times(distance, period), period));
    Value* mirrored = build.sub(period, distance);
    Value* before = build.select(build.greater(distance, size), mirrored, build.sub(distance, 1));
    Value* after = build.select(build.less(distance, size), distance, build.sub(mirrored, 1));
    at = build.select(isBefore, before, after);
  } else if (mode != "NEAREST") {
    node.refuse("fill_mode");
  }
  return build.clamp(at, 0, last);
}

// (images, transforms [1 or batch, 8], size[, filler])
Value* importProjectiveTransform(TfNode& node, Builder& build) {
  const std::string interpolation = node.text("interpolation");
  if (interpolation != "NEAREST" && interpolation != "BILINEAR") node.refuse("interpolation");
  Value* image = build.cast(node.input(0, 4), Element::F32);
  const Operand filler = node.inputCount() > 3 ? Operand(node.input(3, 0)) : 0;
  Value* rows = build.unsqueeze(realIota(build, compose::entryOf(build, node.input(2, 1), 0)), {1});
  Value* columns = realIota(build, compose::entryOf(build, node.input(2, 1), 1));
  Value* matrices = build.unsqueeze(padAxis(build, node.input(1, 2), 1, 0, 1, 1), {2});
  const auto mapped = [&](int64_t first) {
    const auto entry = [&](int64_t index) { return build.slice(matrices, 1, first + index, first + index + 1); };
    Value* across = build.mul(entry(0), columns);
    Value* sum = build.add(across, build.mul(entry(1), rows));
    return build.add(sum, entry(2));
  };
  Value* depth = mapped(6);
  Value* isFinite = build.notEqual(depth, 0);
  depth = build.select(isFinite, depth, 1);
  const Values sizes{realDim(build, image, 1), realDim(build, image, 2)};
  Values at;
  for (const int64_t axis : {0, 1})
    at.push_back(broughtInside(node, build, build.div(mapped(3 - 3 * axis), depth), sizes[axis]));
  Value* pixels = build.reshape(image, {compose::countOf(build, image, 0, 3), build.dim(image, 3)});
  Value* images = build.unsqueeze(build.iota(build.dim(image, 0)), {1, 2});
  const auto read = [&](const Values& position) {
    Value* place = images;
    Value* isInside = isFinite;
    for (const int64_t axis : {0, 1}) {
      Value* nearest = build.clamp(position[axis], 0, build.sub(sizes[axis], 1));
      isInside = build.binary(op::And, isInside, build.unary(op::Not, build.notEqual(nearest, position[axis])));
      place = build.mul(place, build.dim(image, axis + 1));
      place = build.add(place, build.cast(nearest, Element::I64));
    }
    Value* found = build.gather(pixels, place, 0);
    return build.select(build.unsqueeze(isInside, {3}), found, filler);
  };
  Values low;
  for (Value* position : at) {
    // The nearest pixel is the one away from zero at a tie.
    Value* shifted = interpolation == "NEAREST"
                         ? build.add(position, build.select(build.greater(position, -0.5F), 0.5F, 0))
                         : position;
    low.push_back(build.unary(op::Floor, shifted));
  }
  const auto blend = [&](size_t axis, const std::function<Value*(Value*)>& readAt) {
    const Values ends{readAt(low[axis]), readAt(build.add(low[axis], 1)),
                      build.unsqueeze(build.sub(at[axis], low[axis]), {3})};
    return build.add(ends[0], build.mul(build.sub(ends[1], ends[0]), ends[2]));
  };
  Value* y = interpolation == "NEAREST"
                 ? read(low)
                 : blend(0, [&](Value* row) { return blend(1, [&](Value* column) { return read({row, column}); }); });
  return build.cast(y, node.input(0)->type.element);
}

}  // namespace

OpRows warpOps() {
  return {
      {"ResizeArea", importResizeArea},
      {"ScaleAndTranslate", importScaleAndTranslate},
      {"ImageProjectiveTransformV2 ImageProjectiveTransformV3", importProjectiveTransform},
  };
}

}  // namespace tomnn::tensorflow
