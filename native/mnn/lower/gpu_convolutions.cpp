#include "mnn/lower/gpu_convolutions.hpp"

#include "mnn/lower/depthwise.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn {
namespace {

// The same transposed convolution, with zeros between its weights in place of the dilation.
Value* withoutDilation(const Node& node, const Window& window, Builder& build) {
  const Ints dims = node.operand(1)->type.staticDims();
  const Ints& steps = window.dilations;
  Value* spread =
      build.pad(build.unsqueeze(node.operand(1), {3, 5}), {0, 0, 0, 0, 0, 0, 0, 0, 0, steps[0] - 1, 0, steps[1] - 1});
  spread = build.reshape(spread, {dims[0], dims[1], dims[2] * steps[0], dims[3] * steps[1]});
  Values operands = node.operands();
  operands[1] = build.slice(build.slice(spread, 2, 0, window.span(0, dims[2])), 3, 0, window.span(1, dims[3]));
  Attributes attributes = node.attributes;
  attributes.remove(attr::dilations);
  return build.apply(op::ConvTranspose, operands, attributes);
}

// How many rows a layer's constant weights are short of a multiple of four.
int64_t missingRows(const Node& layer) {
  const ConstantPtr weights = layer.operand(1)->constant();
  return weights && !isDepthwise(layer) ? (4 - weights->dims()[0] % 4) % 4 : 0;
}

// The added rows repeat the first, since zeros would cost quantised weights their encoding.
Value* weightsInWholeBlocks(const Node& layer, Builder& build) {
  const ConstantPtr weights = layer.operand(1)->constant();
  std::vector<ConstantPtr> parts(1 + missingRows(layer), recipe::sliced(weights, 0, 0, 1));
  parts.front() = weights;
  return build.constant(recipe::concatenated(parts, 0));
}

// The same transposed convolution, with input channels of zeros up to a multiple of four.
Value* withWholeInputBlocks(const Node& node, Builder& build) {
  Values operands = node.operands();
  operands[0] = build.pad(operands[0], {0, 0, 0, 0, 0, missingRows(node), 0, 0});
  operands[1] = weightsInWholeBlocks(node, build);
  return build.apply(op::ConvTranspose, operands, node.attributes);
}

// The same convolution, with output channels up to a multiple of four that are then cut off.
Value* withWholeOutputBlocks(const Node& conv, Builder& build) {
  Values operands = conv.operands();
  operands[1] = weightsInWholeBlocks(conv, build);
  if (operands.size() > 2) operands[2] = build.pad(operands[2], {0, missingRows(conv)});
  return build.slice(build.apply(op::Conv, operands, conv.attributes), 1, 0, conv.operand(1)->type.dim(0).value());
}

// Whether it has a square kernel of that side, which it moves one pixel at a time.
bool slidesSquare(const Node& node, int64_t side) {
  const ConstantPtr weights = node.operand(1)->constant();
  return node.is(op::Conv) && !isDepthwise(node) && weights && weights->dims()[2] == side &&
         weights->dims()[3] == side && Window::of(node.attributes, 2).strides == Ints{1, 1};
}

bool takesPointwiseKernel(const Node& node) {
  return slidesSquare(node, 1) && !Window::of(node.attributes, 2).hasPads();
}

bool mayTakeWinogradKernel(const Node& node) {
  return slidesSquare(node, 3) && Window::of(node.attributes, 2).dilations == Ints{1, 1};
}

bool mayOutgrowFirstRun(const Node& node, const Target& target) {
  if (!target.suffers(fault::kFirstConvolutionSize)) return false;
  const Type& result = node.result()->type;
  return (takesPointwiseKernel(node) && !result.count()) || (mayTakeWinogradKernel(node) && !result.dim(0).isStatic());
}

// The same 3x3 convolution, with a fourth column of zeros.
Value* withWiderKernel(const Node& conv, Builder& build) {
  Window window = Window::of(conv.attributes, 2).explicitFor({1, 1}, {3, 3});
  ++window.pads[3];
  Values operands = conv.operands();
  operands[1] = build.pad(operands[1], {0, 0, 0, 0, 0, 0, 0, 1});
  return build.apply(op::Conv, operands, window.attributes());
}

// The same 1x1 convolution, with a stride along an axis of one pixel, or else with two rows more.
Value* withOtherWindow(const Node& conv, Builder& build) {
  const Type& image = conv.operand(0)->type;
  Window window = Window::plain(2);
  if (image.dim(2) == 1 || image.dim(3) == 1) {
    window.strides[image.dim(2) == 1 ? 0 : 1] = 2;
    return build.apply(op::Conv, conv.operands(), window.attributes());
  }
  window.pads = {1, 0, 1, 0};
  return build.slice(build.apply(op::Conv, conv.operands(), window.attributes()), 2, 1, -1);
}

}  // namespace

// Those spellings get the general kernel, which takes a CPU up to twice as long. So only a file for Vulkan has them.
bool isRespeltToGrow(const Node& conv, const Target& target) {
  return mayOutgrowFirstRun(conv, target) && target.backends == fault::kFirstConvolutionSize.backends;
}

Value* respeltForGpus(const Node& node, Rewriter& rewriter) {
  const Target target = targetOf(rewriter.options());
  if (node.is(op::ConvTranspose)) {
    const Window window = Window::of(node.attributes, 2);
    if (window.dilations != Ints{1, 1} && target.suffers(fault::kDilatedDeconvolution))
      return withoutDilation(node, window, rewriter);
    const bool overreads = missingRows(node) > 0 && target.suffers(fault::kDeconvolutionBlocks);
    return overreads ? withWholeInputBlocks(node, rewriter) : nullptr;
  }
  if (isRespeltToGrow(node, target))
    return takesPointwiseKernel(node) ? withOtherWindow(node, rewriter) : withWiderKernel(node, rewriter);
  // Outside bodies, the writer's zeros after a bias stay where they are.
  if (node.parent()->owner() != nullptr && takesPointwiseKernel(node) && missingRows(node) > 0 &&
      target.suffers(fault::kPointwiseBiasBlocks))
    return withWholeOutputBlocks(node, rewriter);
  if (mayOutgrowFirstRun(node, target)) {
    rewriter.remark(Severity::Note, Code::RuntimeLimit,
                    "On Vulkan, a loaded model is wrong for inputs that are larger than its first.",
                    "Convert with --backend vulkan for that backend, or run the largest input first there.");
  }
  return nullptr;
}

}  // namespace tomnn
