// Layers that change an image's size: pools and their opposites.
#include "ops/builders/pooling.hpp"

#include "import/caffe/table.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/expansions/resize.hpp"
#include "support/bounds.hpp"
#include "support/checked.hpp"

namespace tomnn::caffe {
namespace {

Ints heightAndWidth(const Params& params, std::string_view name, std::string_view stem, int64_t fallback) {
  const int64_t both = params.integer(name, fallback);
  return {params.integer(cat(stem, "_h"), both), params.integer(cat(stem, "_w"), both)};
}

bool isMaxPool(const Params& params) { return params.choice("pool", {"MAX", "AVE"}) == "MAX"; }

// Without padding, Caffe keeps a last window that starts past the input, and leaves -FLT_MAX or NaN there.
void refuseEmptyWindows(const Type& x, const Pooling& pooling) {
  if (!pooling.ceil || pooling.window.hasPads()) return;
  for (const int axis : {0, 1}) {
    const int64_t kernel = pooling.kernel[axis];
    const int64_t stride = pooling.window.strides[axis];
    const Dim& size = x.dim(axis + 2);
    if (stride <= kernel) continue;
    if (!size.isStatic()) {
      fail(Code::NeedsShape, "with a stride above the kernel, some sizes leave a window outside the input",
           "Fix the input's size with --inputShape.");
    }
    require(ceilDiv(size.value() - kernel, stride) * stride < size.value(), "the last window lies outside ",
            describe(x), ", so Caffe gives it no value");
  }
}

Value* poolBy(Builder& build, Value* x, Pooling& pooling, bool isMax) {
  pooling.countPads = !isMax;
  Pooling::of(pooling.attributes());
  for (const int axis : {0, 1}) {
    require(pooling.window.pads[axis] < pooling.kernel[axis], "the padding must be smaller than the kernel");
  }
  refuseEmptyWindows(x->type, pooling);
  return pool(build, isMax ? op::MaxPool : op::AveragePool, x, pooling);
}

Values importPooling(Layer& layer, Builder& build) {
  const Params params = layer.params("pooling_param");
  Value* x = layer.image();
  const bool isMax = isMaxPool(params);
  const Ints pads = heightAndWidth(params, "pad", "pad", 0);
  const bool roundsUp = params.choice("round_mode", {"CEIL", "FLOOR"}) == "CEIL";
  Pooling pooling{heightAndWidth(params, "kernel_size", "kernel", 0),
                  {heightAndWidth(params, "stride", "stride", 1), {1, 1}, {pads[0], pads[1], pads[0], pads[1]}},
                  params.flag("ceil_mode", roundsUp)};
  if (params.flag("global_pooling", false)) {
    require(!pooling.window.hasPads(), "global pooling takes no padding");
    return {build.reduce(isMax ? op::ReduceMax : op::ReduceMean, x, {2, 3}, true)};
  }
  Value* y = poolBy(build, x, pooling, isMax);
  if (layer.topCount() == 1 || !isMax) return {y};
  Value* places = maxPoolIndexes(build, x, pooling, false, false);
  return {y, build.cast(build.binary(op::Mod, places, compose::countOf(build, x, 2, 4)), Element::F32)};
}

Values importPyramid(Layer& layer, Builder& build) {
  constexpr int64_t kMostLevels = 16;
  const Params params = layer.params("spp_param");
  Value* x = layer.image();
  const int64_t levels = params.positive("pyramid_height");
  requireAtMost(levels, kMostLevels, "levels");
  const std::optional<Ints> sizes = compose::knownInts(build.shapeOf(x, 2, 4));
  if (!sizes) fail(Code::NeedsShape, "the pyramid needs a fixed image size", "Give it with --inputShape.");
  Values parts;
  for (int64_t bins = 1; std::ssize(parts) < levels; bins *= 2) {
    Pooling pooling{{0, 0}, Window::plain(2), true};
    for (const int axis : {0, 1}) {
      const int64_t kernel = pooling.kernel[axis] = pooling.window.strides[axis] = ceilDiv((*sizes)[axis], bins);
      pooling.window.pads[axis] = pooling.window.pads[axis + 2] = (kernel * bins - (*sizes)[axis] + 1) / 2;
    }
    Value* pooled = poolBy(build, x, pooling, isMaxPool(params));
    parts.push_back(levels == 1 ? pooled : compose::mergeAxesFrom(build, pooled, 1));
  }
  return {build.concat(parts, 1)};
}

Values importRoiPooling(Layer& layer, Builder& build) {
  const Params params = layer.params("roi_pooling_param");
  Value* regions = compose::mergeAxesFrom(build, layer.bottom(1), 1);
  Value* images = build.cast(entryAt(build, regions, 1, 0), Element::I64);
  const Ints size{params.positive("pooled_h"), params.positive("pooled_w")};
  return {build.apply(op::RoiMaxPool, {layer.image(), build.slice(regions, 1, 1, kEnd), images},
                      {{attr::size, size}, {attr::scale, params.real("spatial_scale", 1)}})};
}

Values importInterp(Layer& layer, Builder& build) {
  const Params params = layer.params("interp_param");
  Value* x = layer.image();
  const int64_t before = params.integer("pad_beg", 0);
  const int64_t after = params.integer("pad_end", 0);
  require(before <= 0 && after <= 0, "the padding can only crop");
  if (before < 0 || after < 0) {
    for (const int axis : {2, 3}) x = build.slice(x, axis, -before, after < 0 ? after : kEnd);
  }
  Value* size = nullptr;
  if (params.has("shrink_factor") || params.has("zoom_factor")) {
    Value* steps = build.div(build.sub(build.shapeOf(x, 2, 4), 1), params.positive("shrink_factor", 1));
    size = build.add(build.mul(steps, params.positive("zoom_factor", 1)), 1);
  } else if (layer.bottomCount() > 1) {
    size = build.shapeOf(layer.image(1), 2, 4);
  } else {
    size = build.ints({params.positive("height"), params.positive("width")});
  }
  return {build.apply(op::Resize, {x, size}, Resampling{{2, 3}, "linear", "alignCorners"}.attributes())};
}

// Puts each element where a max pool's mask says that it came from.
Value* unpool(Layer& layer, Builder& build, const Params& params) {
  Value* x = layer.image();
  Value* size = nullptr;
  const Ints scales = heightAndWidth(params, "scale", "scale", 2);
  const Ints cropped{params.flag("pad_out_h", false) ? 1 : 0, params.flag("pad_out_w", false) ? 1 : 0};
  require(scales[0] > 0 && scales[1] > 0, "the scale must be positive");
  if (params.has("upsample_h")) {
    size = build.ints({params.positive("upsample_h"), params.positive("upsample_w")});
  } else {
    size = build.sub(build.mul(build.shapeOf(x, 2, 4), build.ints(scales)), build.ints(cropped));
  }
  Value* mask = layer.image(1);
  require(compatible(x->type, mask->type), "the mask ", describe(mask->type), " does not fit ", describe(x->type));
  Value* planes = build.reshape(build.iota(compose::countOf(build, x, 0, 2)), {build.shapeOf(x, 0, 2), 1, 1});
  Value* starts = build.mul(planes, build.reduce(op::ReduceProd, size, {0}, false));
  return maxUnpool(build, x, build.add(build.cast(mask, Element::I64), starts),
                   build.list({build.shapeOf(x, 0, 2), size}));
}

Values importUpsample(Layer& layer, Builder& build) {
  const Params params = layer.params("upsample_param");
  if (layer.bottomCount() > 1) return {unpool(layer, build, params)};
  // In the forks that have a stride, the scale multiplies the values.
  const bool hasStride = params.has("stride");
  const float zoom = params.real(hasStride ? "stride" : "scale");
  if (zoom < 1 || zoom != static_cast<float>(truncateToInteger(zoom))) refuseSetting(cat("upsampling by ", zoom));
  Value* x = affine(build, layer.image(), hasStride ? params.real("scale", 1) : 1, 0);
  return {build.apply(op::Resize, {x, build.floats({2}, {zoom, zoom})}, Resampling{{2, 3}}.attributes())};
}

}  // namespace

OpRows poolingLayers() {
  return {
      {"Interp", importInterp, "From DeepLab: bilinear, with aligned corners."},
      {"Pooling", importPooling, "With the mask, and the forks' `ceil_mode`. STOCHASTIC is refused."},
      {"ROIPooling", importRoiPooling, "From Fast R-CNN."},
      {"SPP", importPyramid, "Needs a fixed image size."},
      {"Upsample", importUpsample,
       "With one bottom, nearest by a whole `scale` or `stride`, as in the YOLO forks. With a mask, SegNet's."},
  };
}

}  // namespace tomnn::caffe
