// conv  ->  mnn.Convolution or mnn.ConvolutionDepthwise, and its transpose likewise
// By now each is over two axes, and has one group or is depthwise.
#include <algorithm>

#include "mnn/lower/depthwise.hpp"
#include "mnn/lower/gpu_convolutions.hpp"
#include "mnn/lower/lower_convolution.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/constants/recipes.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

// The file has one scale for each equal run of the flat weights, and at least one for each row.
ConstantPtr storable(const ConstantPtr& weights) {
  const Encoding* encoding = weights->encoding();
  if (encoding == nullptr || encoding->kind != Encoding::Kind::Quantized) return weights;
  Ints blocks = encoding->scales->dims();
  size_t last = blocks.size() - 1;
  while (last > 0 && blocks[last] == 1) --last;
  std::copy_n(weights->dims().begin(), std::max<size_t>(last, 1), blocks.begin());
  if (product(blocks) * 4 > weights->count()) return recipe::decoded(weights);
  return recipe::dequantized(encoding->codes, recipe::spread(encoding->scales, blocks),
                             encoding->zeros ? recipe::spread(encoding->zeros, blocks) : nullptr, encoding->bits);
}

// SAME padding as a Pad, for sizes that are open.
Value* paddedAsSame(Value* x, const Window& window, const Ints& kernel, Builder& build) {
  Value* sizes = build.shapeOf(x, 2, 4);
  Value* strides = build.ints(window.strides);
  Value* lastStart = build.mul(build.div(build.sub(sizes, 1), strides), strides);
  Value* total = build.max(
      build.sub(build.add(lastStart, build.ints({window.span(0, kernel[0]), window.span(1, kernel[1])})), sizes), 0);
  Value* before = build.div(total, 2);
  return build.pad(x, {0, 0, before, 0, 0, build.sub(total, before)});
}

// The same convolution, after a Pad.
Value* withOwnPad(const Node& conv, const Window& window, const Ints& kernel, Builder& build) {
  Values operands = conv.operands();
  const Ints& pads = window.pads;
  operands[0] = window.same ? paddedAsSame(operands[0], window, kernel, build)
                            : build.pad(operands[0], {0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]});
  Attributes attributes = conv.attributes;
  attributes.remove(attr::pads);
  attributes.remove(attr::same);
  return build.apply(op::Conv, operands, attributes);
}

// Constant weights are passed so too, where that has a GPU leave the op to the CPU.
bool takesWeightsAsOperand(const Node& node, const Target& target) {
  return !node.operand(1)->constant() ||
         (node.is(op::ConvTranspose) && isDepthwise(node) && node.result()->type.dim(0) != 1 &&
          target.suffers(fault::kDepthwiseDeconvolutionBatch));
}

// The runtime's transposed convolutions overrun their result when the padding takes off all that an input gives. Then
// it is cropped afterwards, as is a padding that a GPU would misread.
Value* withPadsCropped(const Node& node, const Window& window, const Ints& kernel, const Target& target,
                       Builder& build) {
  if (!node.is(op::ConvTranspose)) return nullptr;
  bool crops = isDepthwise(node) && window.isPaddedUnevenly() && takesWeightsAsOperand(node, target) &&
               target.suffers(fault::kDepthwiseDeconvolutionPadding);
  for (size_t i = 0; i < 4; ++i) crops = crops || window.pads[i] >= window.span(i % 2, kernel[i % 2]);
  if (!crops) return nullptr;
  Attributes attributes = node.attributes;
  attributes.remove(attr::pads);
  const Ints& pads = window.pads;
  return build.pad(build.apply(op::ConvTranspose, node.operands(), attributes),
                   {0, 0, -pads[0], -pads[1], 0, 0, -pads[2], -pads[3]});
}

Attributes commonAttributes(const Node& node, const Window& window, const Ints& weights) {
  const int64_t group = node.get(attr::group);
  const bool isForward = node.is(op::Conv);
  Attributes attributes{{"common.kernelY", weights[2]},
                        {"common.kernelX", weights[3]},
                        {"common.inputCount", isForward ? weights[1] * group : weights[0]},
                        {"common.outputCount", isForward ? weights[0] : weights[1] * group}};
  const auto setUnless = [&](int64_t usual, std::string_view name, int64_t value) {
    if (value != usual) attributes.set({name, value});
  };
  setUnless(1, "common.group", group);
  setUnless(1, "common.strideY", window.strides[0]);
  setUnless(1, "common.strideX", window.strides[1]);
  setUnless(1, "common.dilateY", window.dilations[0]);
  setUnless(1, "common.dilateX", window.dilations[1]);
  if (window.same) {
    attributes.set({"common.padMode", "SAME"});
  } else if (!window.isPaddedUnevenly()) {
    setUnless(0, "common.padY", window.pads[0]);
    setUnless(0, "common.padX", window.pads[1]);
  } else {
    attributes.set({"common.pads", window.pads});
  }
  if (node.attributes.has(attr::outputPads) && node.get(attr::outputPads) != Ints{0, 0}) {
    attributes.set({"common.outPads", node.get(attr::outputPads)});
  }
  return attributes;
}

}  // namespace

bool needsOwnPad(const Node& conv, const Target& target) {
  const Ints dims = conv.operand(1)->type.staticDims();
  const Window window = Window::of(conv.attributes, 2);
  if (dims[2] * dims[3] > 1)
    return window.same && (window.span(0, dims[2]) < window.strides[0] || window.span(1, dims[3]) < window.strides[1]);
  return !window.same && window.isPaddedUnevenly() && target.suffers(fault::kPointwisePadding);
}

bool lowerConvolution(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Conv, &op::ConvTranspose})) return false;
  if (Value* respelt = respeltForGpus(node, rewriter)) return rewriter.replace(node, respelt);
  const Ints dims = node.operand(1)->type.staticDims();
  const Ints kernel{dims[2], dims[3]};
  Window window = Window::of(node.attributes, 2);
  const Target target = targetOf(rewriter.options());
  if (Value* cropped = withPadsCropped(node, window, kernel, target, rewriter)) return rewriter.replace(node, cropped);
  if (node.is(op::Conv) && needsOwnPad(node, target))
    return rewriter.replace(node, withOwnPad(node, window, kernel, rewriter));
  // It stays SAME only where explicit pads would depend on the size.
  if (window.strides == Ints{1, 1} || kernel == Ints{1, 1}) window = window.explicitFor({1, 1}, kernel);
  Values operands{node.operand(0)};
  Attributes attributes = commonAttributes(node, window, dims);

  Value* bias = node.operands().size() > 2 ? node.operand(2) : nullptr;
  const ConstantPtr constantBias = bias != nullptr ? bias->constant() : nullptr;
  const ConstantPtr storedBias =
      constantBias ? constantBias : recipe::filled({attributes.integer("common.outputCount")}, 0);
  if (!takesWeightsAsOperand(node, target)) {
    attributes.set({"weight", storable(node.operand(1)->constant())});
    attributes.set({"bias", storedBias});
  } else {
    operands.insert(operands.end(), {node.operand(1), rewriter.constant(storedBias)});
  }
  const OpDef& op = node.is(op::Conv) ? (isDepthwise(node) ? mnn_op::ConvolutionDepthwise : mnn_op::Convolution)
                                      : (isDepthwise(node) ? mnn_op::DeconvolutionDepthwise : mnn_op::Deconvolution);
  Value* result = rewriter.createTyped(op, operands, std::move(attributes), {node.result()->type}).result();
  if (bias != nullptr && !constantBias) result = rewriter.add(result, rewriter.reshapeKeeping(bias, {1, -1, 1, 1}));
  return rewriter.replace(node, result);
}

}  // namespace tomnn
