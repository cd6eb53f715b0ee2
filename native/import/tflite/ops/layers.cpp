// Convolutions, matrix products, pools and other ops on channels-last images.
#include "import/tflite/table.hpp"
#include "ops/builders/channels_last.hpp"
#include "ops/builders/shapes.hpp"
#include "ops/expansions/ops.hpp"

namespace tomnn::tflite {
namespace {

// `axes` has a letter for each spatial axis, as in the options' names.
Window windowOf(const FlatTable& options, std::string_view axes, bool isDilated) {
  const int64_t padding = options.integer("padding");
  if (padding != 0 && padding != 1) fail(Code::UnsupportedAttribute, cat("the padding ", padding, " is not known"));
  Window window = Window::plain(std::ssize(axes));
  window.same = padding == 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    window.strides[i] = options.integer(cat("stride_", axes.substr(i, 1)).c_str());
    if (isDilated) window.dilations[i] = options.integer(cat("dilation_", axes.substr(i, 1)).c_str());
  }
  return window;
}

Value* importConv(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Conv2D");
  Value* weight = build.transpose(node.weights(1), {0, 3, 1, 2});
  return activate(build,
                  compose::convLast(build, node.input(0), weight, node.bias(2, 0, 1), windowOf(options, "hw", true)),
                  options);
}

Value* importConv3d(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Conv3D");
  Value* weight = build.transpose(node.input(1), {4, 3, 0, 1, 2});
  return activate(build,
                  compose::convLast(build, node.input(0), weight, node.bias(2, 0, 1), windowOf(options, "dhw", true)),
                  options);
}

// The weights are [1, height, width, outputs], and so those of a convolution with a group for each input channel.
Value* importDepthwiseConv(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("DepthwiseConv2D");
  Value* x = compose::toChannelsFirst(build, node.input(0), 2);
  const Ints& declared = node.inputInfo(0).dims;
  const bool isKnown = x->type.hasRank() && x->type.dim(1).isStatic();
  if (!isKnown && declared.size() != 4) fail(Code::NeedsShape, "the number of input channels is not known");
  const int64_t channels = isKnown ? x->type.dim(1).value() : declared[3];
  Value* y = build.conv(x, build.transpose(node.input(1), {3, 0, 1, 2}), node.bias(2, 0, 1),
                        windowOf(options, "hw", true), channels);
  return activate(build, compose::toChannelsLast(build, y, 2), options);
}

Value* importTransposeConv(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("TransposeConv");
  Value* y = compose::convTransposeLast(build, node.input(2), build.transpose(node.input(1), {3, 0, 1, 2}),
                                        node.bias(3, 2, 1), windowOf(options, "hw", false), node.input(0));
  return activate(build, y, options);
}

Value* importTransposeConv3d(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("Conv3D");
  Value* y = compose::convTransposeLast(build, node.input(2), build.transpose(node.input(1), {4, 3, 0, 1, 2}),
                                        node.bias(3, 2, 1), windowOf(options, "dhw", true), node.input(0));
  return activate(build, y, options);
}

Value* importFullyConnected(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("FullyConnected");
  if (options.integer("weights_format") != 0) fail(Code::UnsupportedAttribute, "shuffled weights are not supported");
  Value* x = node.input(0);
  Value* weights = build.transpose(node.weights(1), {1, 0});
  const bool isMatrix = x->type.hasRank() && x->type.rank() == 2 && x->type.dim(1) == weights->type.dim(0);
  if (!options.flag("keep_num_dims") && !isMatrix) x = build.reshape(x, {-1, build.dim(weights, 0)});
  Value* y = build.matMul(x, weights);
  if (Value* bias = node.bias(2, 0, 1)) y = build.add(y, bias);
  return activate(build, y, options);
}

Value* importBatchMatMul(LiteNode& node, Builder& build) {
  const auto operand = [&](size_t index, const char* adjoint) {
    return node.options("BatchMatMul").flag(adjoint) ? build.moveAxis(node.input(index), -1, -2) : node.input(index);
  };
  Value* a = operand(0, "adj_x");
  return build.matMul(a, operand(1, "adj_y"));
}

Pooling poolingOf(const FlatTable& options) {
  return {{options.integer("filter_h"), options.integer("filter_w")}, windowOf(options, "hw", false)};
}

Value* pooled(LiteNode& node, Builder& build, const OpDef& op, Value* x) {
  return compose::poolLast(build, op, x, poolingOf(node.options("Pool2D")));
}

Value* importMaxPool(LiteNode& node, Builder& build) {
  return activate(build, pooled(node, build, op::MaxPool, node.input(0)), node.options("Pool2D"));
}

Value* importAveragePool(LiteNode& node, Builder& build) {
  return activate(build, pooled(node, build, op::AveragePool, node.input(0)), node.options("Pool2D"));
}

Value* importL2Pool(LiteNode& node, Builder& build) {
  Value* meanSquares = pooled(node, build, op::AveragePool, build.mul(node.input(0), node.input(0)));
  return activate(build, build.unary(op::Sqrt, meanSquares), node.options("Pool2D"));
}

Value* resized(LiteNode& node, Builder& build, std::string_view mode, const FlatTable& options) {
  Value* y = compose::resizeLast(build, node.input(0), node.input(1), mode, options.flag("align_corners"),
                                 options.flag("half_pixel_centers"));
  const Element element = node.input(0)->type.element;
  return y->type.element == element ? y : build.cast(build.unary(op::Round, y), element);
}

Value* importResizeBilinear(LiteNode& node, Builder& build) {
  return resized(node, build, "linear", node.options("ResizeBilinear"));
}

// The element that each place of an axis takes, by a step with 16 bits after the point.
Value* fixedPointPicks(Builder& build, Value* from, Value* to) {
  Value* step = build.add(build.div(build.binary(op::ShiftLeft, from, 16), build.max(to, 1)), 1);
  Value* positions = build.mul(build.cast(build.iota(to), Element::I32), step);
  return build.min(build.binary(op::ShiftRight, positions, 16), build.sub(from, 1));
}

bool picksAsFloatsDo(const Value* picks, const Dim& from) {
  const std::optional<Ints> known = compose::knownInts(picks);
  if (!known) return false;
  const float step = static_cast<float>(from.value()) / static_cast<float>(known->size());
  for (size_t i = 0; i < known->size(); ++i) {
    if ((*known)[i] != truncateToInteger(static_cast<float>(i) * step)) return false;
  }
  return true;
}

// The interpreter has a kernel of its own for unsigned bytes.
Value* importResizeNearest(LiteNode& node, Builder& build) {
  const FlatTable options = node.options("ResizeNearestNeighbor");
  Value* inFloats = resized(node, build, "nearest", options);
  if (node.inputInfo(0).type != TensorType::Uint8 || options.flag("align_corners") ||
      options.flag("half_pixel_centers"))
    return inFloats;
  Value* y = node.input(0);
  Value* sizes = build.cast(build.list({node.input(1)}), Element::I32);
  bool isAlike = true;
  for (const int64_t axis : {2, 1}) {
    Value* picks =
        fixedPointPicks(build, build.cast(build.dim(y, axis), Element::I32), build.gather(sizes, axis - 1, 0));
    isAlike = isAlike && picksAsFloatsDo(picks, y->type.dim(axis));
    y = build.gather(y, picks, axis);
  }
  return isAlike ? inFloats : y;
}

Value* importSpaceToDepth(LiteNode& node, Builder& build) {
  return compose::spaceToDepthLast(build, node.input(0), node.options("SpaceToDepth").integer("block_size"));
}

Value* importDepthToSpace(LiteNode& node, Builder& build) {
  return compose::depthToSpaceLast(build, node.input(0), node.options("DepthToSpace").integer("block_size"));
}

Value* importSpaceToBatch(LiteNode& node, Builder& build) {
  return compose::spaceToBatch(build, node.input(0), node.constantInts(1, "the block's size"), node.input(2));
}

Value* importBatchToSpace(LiteNode& node, Builder& build) {
  return compose::batchToSpace(build, node.input(0), node.constantInts(1, "the block's size"), node.input(2));
}

}  // namespace

OpRows layerOps() {
  return {
      {"AVERAGE_POOL_2D", importAveragePool},
      {"BATCH_MATMUL", importBatchMatMul},
      {"BATCH_TO_SPACE_ND", importBatchToSpace, OpKind::Moves, "With a constant block."},
      {"CONV_2D", importConv},
      {"CONV_3D", importConv3d},
      {"CONV_3D_TRANSPOSE", importTransposeConv3d},
      {"DEPTHWISE_CONV_2D", importDepthwiseConv},
      {"DEPTH_TO_SPACE", importDepthToSpace, OpKind::Moves},
      {"FULLY_CONNECTED", importFullyConnected, "Not with shuffled weights."},
      {"L2_POOL_2D", importL2Pool},
      {"MAX_POOL_2D", importMaxPool},
      {"RESIZE_BILINEAR", importResizeBilinear},
      {"RESIZE_NEAREST_NEIGHBOR", importResizeNearest, OpKind::Moves},
      {"SPACE_TO_BATCH_ND", importSpaceToBatch, OpKind::Moves, "With a constant block."},
      {"SPACE_TO_DEPTH", importSpaceToDepth, OpKind::Moves},
      {"TRANSPOSE_CONV", importTransposeConv},
  };
}

}  // namespace tomnn::tflite
