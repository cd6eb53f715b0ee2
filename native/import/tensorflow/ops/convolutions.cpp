// Convolutions and pools.
#include <algorithm>
#include "import/tensorflow/ops/image_layout.hpp"
#include "import/tensorflow/table.hpp"
#include "import/tensorflow/tensors.hpp"
#include "ops/builders/pooling.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"

namespace tomnn::tensorflow {
namespace {

using compose::axisRange;

ImageLayout layoutOf(TfNode& node) { return {node, node.op().find("3D") != std::string_view::npos ? 3U : 2U}; }

// The spatial entries of a list with `width` entries for each axis; the others must be `neutral`.
Ints spatialPart(TfNode& node, std::string_view name, Ints all, const ImageLayout& layout, int64_t neutral,
                 int64_t width = 1) {
  if (all.empty()) all.assign(static_cast<size_t>(layout.rank() * width), neutral);
  require(std::ssize(all) == layout.rank() * width, "the attribute '", name, "' has ", all.size(), " entries");
  const auto first = all.begin() + static_cast<int64_t>(layout.firstSpatialAxis()) * width;
  const Ints part(first, first + static_cast<int64_t>(layout.axes()) * width);
  all.erase(first, first + std::ssize(part));
  if (std::ranges::count(all, neutral) != std::ssize(all)) node.refuse(name, "it spans the batch or the channels");
  return part;
}

Window readWindow(TfNode& node, const ImageLayout& layout, const Ints& strides,
                  std::string_view dilations = "dilations") {
  Window window{spatialPart(node, "strides", strides, layout, 1),
                spatialPart(node, dilations, node.ints(dilations), layout, 1)};
  const Ints pairs = spatialPart(node, "explicit_paddings", node.ints("explicit_paddings"), layout, 0, 2);
  for (size_t i = 0; i < pairs.size(); ++i) window.pads.push_back(pairs[2 * (i % layout.axes()) + i / layout.axes()]);
  const std::string padding = node.text("padding");
  if (padding != "SAME" && padding != "VALID" && padding != "EXPLICIT") node.refuse("padding");
  window.same = padding == "SAME";
  return Window::of(window.attributes(), layout.rank() - 2);
}

// From [kernel..., a, b] to [b, a, kernel...].
Value* filterInput(TfNode& node, Builder& build, int64_t rank) {
  Ints perm = axisRange(0, rank - 2);
  perm.insert(perm.begin(), {rank - 1, rank - 2});
  return build.transpose(node.input(1, rank), perm);
}

Value* convolve(TfNode& node, Builder& build, Value* x, const Window& window) {
  const auto rank = static_cast<int64_t>(window.axes()) + 2;
  return node.op().starts_with("Depthwise")
             ? compose::depthwiseConvLast(build, x, node.input(1, rank), nullptr, window)
             : compose::convLast(build, x, filterInput(node, build, rank), nullptr, window);
}

Value* importConv(TfNode& node, Builder& build) {
  const ImageLayout layout = layoutOf(node);
  const Window window = readWindow(node, layout, node.ints("strides"));
  Value* y = convolve(node, build, layout.input(node, build, 0), window);
  if (!node.op().starts_with("_Fused")) return layout.output(build, y);
  if (node.text("filter_format", "HWIO") != "HWIO") node.refuse("filter_format");
  if (layout.firstSpatialAxis() != 1 && std::ranges::count(node.texts("fused_ops"), "Add") > 0)
    node.refuse("data_format");
  return layout.output(build, applyFused(node, build, y, 2));
}

Value* importConvTranspose(TfNode& node, Builder& build) {
  const ImageLayout layout = layoutOf(node);
  const Window window = readWindow(node, layout, node.ints("strides"));
  Value* shape = node.input(0, 1);
  if (shape->type.count() == layout.rank() - 2) {
    shape = build.list({1, shape, 1});
  } else if (layout.firstSpatialAxis() == 2) {
    shape = build.list({1, build.slice(shape, 0, 2, kEnd), 1});
  }
  return layout.output(
      build, compose::convTransposeLast(build, layout.input(node, build, 2), filterInput(node, build, layout.rank()),
                                        nullptr, window, shape));
}

Ints blockOf(TfNode& node) {
  return node.op().ends_with("ND") ? node.intsInput(1) : Ints(2, node.integer("block_size"));
}
Value* marginsOf(TfNode& node) { return node.input(node.op().ends_with("ND") ? 2 : 1, 2); }

Value* importSpaceToBatch(TfNode& node, Builder& build) {
  return compose::spaceToBatch(build, node.input(0), blockOf(node), marginsOf(node));
}

// BatchToSpace(conv(SpaceToBatch(x, pads)), crops)  ->  dilated conv(pad(x, pads - crops))
// One spatial axis is convolved as two, between an ExpandDims and a Squeeze. Null when the nodes are not like this.
Value* dilatedConv(TfNode& node, Builder& build) {
  Ints block = blockOf(node);
  std::optional<TfNode> squeeze = node.producer(0, {"Squeeze"});
  std::optional<TfNode> conv = (squeeze ? *squeeze : node).producer(0, {"Conv2D", "Conv3D", "DepthwiseConv2dNative"});
  if (!conv) return nullptr;
  std::optional<TfNode> expand = conv->producer(0, {"ExpandDims"});
  std::optional<TfNode> source = (expand ? *expand : *conv).producer(0, {"SpaceToBatch", "SpaceToBatchND"});
  if (!source || blockOf(*source) != block || squeeze.has_value() != expand.has_value()) return nullptr;
  const ImageLayout layout = layoutOf(*conv);
  Window window = readWindow(*conv, layout, conv->ints("strides"));
  const Ints ones(layout.axes(), 1);
  if (layout.firstSpatialAxis() != 1 || window.same || window.hasPads() || window.strides != ones ||
      window.dilations != ones || block.size() + (expand ? 1 : 0) != layout.axes()) {
    return nullptr;
  }
  Value* x = source->input(0);
  Value* margins = build.sub(build.list({marginsOf(*source)}), build.list({marginsOf(node)}));
  if (expand) {
    const Ints axes = squeeze->ints("squeeze_dims");
    if (checkedAxis(expand->intInput(1), layout.rank()) != 1 || axes.size() != 1 ||
        checkedAxis(axes[0], layout.rank()) != 1)
      return nullptr;
    x = build.unsqueeze(x, {1});
    margins = build.list({0, 0, margins});
    block.insert(block.begin(), 1);
  }
  window.dilations = block;
  x = compose::padByPairs(build, x, build.list({0, 0, margins, 0, 0}));
  return build.squeeze(convolve(*conv, build, x, window), expand ? Ints{1} : Ints{});
}

Value* importBatchToSpace(TfNode& node, Builder& build) {
  Value* dilated = dilatedConv(node, build);
  return dilated != nullptr ? dilated : compose::batchToSpace(build, node.input(0), blockOf(node), marginsOf(node));
}

Pooling readPooling(TfNode& node, const ImageLayout& layout) {
  const bool hasInputs = node.op() == "MaxPoolV2";
  return {spatialPart(node, "ksize", hasInputs ? node.intsInput(1) : node.ints("ksize"), layout, 1),
          readWindow(node, layout, hasInputs ? node.intsInput(2) : node.ints("strides"))};
}

Value* importPool(TfNode& node, Builder& build) {
  const ImageLayout layout = layoutOf(node);
  const OpDef& kind = node.op().starts_with("Max") ? op::MaxPool : op::AveragePool;
  return layout.output(build, compose::poolLast(build, kind, layout.input(node, build, 0), readPooling(node, layout)));
}

Items importMaxPoolWithArgmax(TfNode& node, Builder& build) {
  const Pooling pooling = readPooling(node, layoutOf(node));
  Value* x = node.input(0, 4);
  Value* planar = compose::toChannelsLast(
      build, maxPoolIndexes(build, compose::toChannelsFirst(build, x, 2), pooling, false, false), 2);
  // From a place in [batch, channel, pixel] to one in [batch, pixel, channel].
  Value* pixels = compose::countOf(build, x, 1, 3);
  Value* channels = build.dim(x, 3);
  Value* places = build.add(build.mul(build.binary(op::FloorMod, planar, pixels), channels), build.iota(channels));
  if (node.flag("include_batch_in_index")) {
    Value* starts = build.mul(build.iota(build.dim(x, 0)), build.mul(pixels, channels));
    places = build.add(places, build.unsqueeze(starts, {1, 2, 3}));
  }
  return {compose::poolLast(build, op::MaxPool, x, pooling), build.cast(places, node.element("Targmax", kInt64))};
}

// [batch, channels, kernel rows, rows, kernel columns, columns]
Value* windowsOf(TfNode& node, Builder& build, Ints kernel, Operand filler) {
  const Pooling pooling = Pooling::of(
      Pooling{std::move(kernel), readWindow(node, layoutOf(node), node.ints("strides"), "rates")}.attributes());
  Value* image = compose::toChannelsFirst(build, node.input(0, 4), 2);
  Value* x = image;
  for (const size_t axis : {1U, 0U})
    x = takeWindows(build, x, pooling, axis, placeWindows(build, image, pooling, axis), filler);
  return x;
}

Value* importExtractImagePatches(TfNode& node, Builder& build) {
  Value* windows = windowsOf(node, build, spatialPart(node, "ksizes", node.ints("ksizes"), layoutOf(node), 1), 0);
  return compose::mergeAxesFrom(build, build.transpose(windows, {0, 3, 5, 2, 4, 1}), 3);
}

// An erosion is written as the dilation of the negated image.
Value* importDilation(TfNode& node, Builder& build) {
  if (!isFloat(node.input(0)->type.element)) fail(Code::UnsupportedType, "only floats are supported");
  Value* filter = node.input(1, 3);
  const Ints dims = filter->type.staticDims();
  Value* windows = windowsOf(node, build, {dims[0], dims[1]}, -kFloatInfinity);
  Value* sums = build.add(windows, build.unsqueeze(build.transpose(filter, {2, 0, 1}), {2, 4}));
  return compose::toChannelsLast(build, build.reduce(op::ReduceMax, sums, {2, 4}, false), 2);
}

}  // namespace

OpRows convolutionOps() {
  return {
      {"Conv2D Conv3D DepthwiseConv2dNative _FusedConv2D", importConv},
      {"Dilation2D", importDilation, "Of floats."},
      {"Conv2DBackpropInput Conv3DBackpropInputV2", importConvTranspose},
      {"SpaceToBatch SpaceToBatchND", importSpaceToBatch, "With a constant block."},
      {"BatchToSpace BatchToSpaceND", importBatchToSpace, "Around a convolution, the pair becomes its dilation."},
      {"MaxPool MaxPoolV2 MaxPool3D AvgPool AvgPool3D", importPool, "Over spatial axes."},
      {"MaxPoolWithArgmax", importMaxPoolWithArgmax, outputs("output argmax")},
      {"ExtractImagePatches", importExtractImagePatches},
  };
}

}  // namespace tomnn::tensorflow
