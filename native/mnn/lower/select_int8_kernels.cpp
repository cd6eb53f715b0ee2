// dequantize(quantize(conv(dequantize(q), w)))  ->  the same convolution on the runtime's int8 kernel; likewise a sum
// The runtime runs an op on codes when its operands and its result have a `quantInfo`, and converts at the edges. It
// also spreads that across movements, pools and activations, which would round what the source does not. So every run
// of such ops begins and ends with a Scale by 1, which it does not cross. A GPU ignores `quantInfo`, so a grid that
// stands in for an activation is spelt out as well.
#include <algorithm>
#include <cmath>

#include "mnn/lower/depthwise.hpp"
#include "mnn/lower/gpu_convolutions.hpp"
#include "mnn/lower/lower_convolution.hpp"
#include "mnn/ops/ops.hpp"
#include "mnn/target/gpu_images.hpp"
#include "mnn/target/int8_kernels.hpp"
#include "mnn/target/target.hpp"
#include "ops/constants/recipes.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

constexpr CodeRange kAllCodes;

float codeOf(float real, const CodeRange& grid) {
  return std::clamp(std::round(real / grid.scale) + grid.zero, grid.low, grid.high);
}

bool isImage(const Type& type) { return type.hasRank() && type.rank() == 4 && type.dim(1).isStatic(); }

// Of a Quantize or a Dequantize.
std::optional<CodeRange> gridOf(const Node& node) {
  const bool quantizes = node.is(op::Quantize);
  const Element element = (quantizes ? node.result() : node.operand(0))->type.element;
  const std::optional<float> scale = numberOf(node.operand(1));
  const std::optional<float> zero = numberOf(node.operand(2));
  if ((element != Element::I8 && element != Element::U8) || !scale || !zero) return std::nullopt;
  const float shift = element == Element::U8 ? kAllCodes.low : 0;
  CodeRange grid{*scale, *zero + shift};
  if (quantizes) {
    grid.low = static_cast<float>(node.get(attr::lowestCode)) + shift;
    grid.high = static_cast<float>(node.get(attr::highestCode)) + shift;
  }
  const bool isUsable = std::isnormal(grid.scale) && grid.scale > 0 && codeOf(0, grid) == grid.zero;
  return isUsable ? std::optional(grid) : std::nullopt;
}

// The Quantize whose codes a Dequantize gives back as they were meant.
const Node* quantizerOf(const Node& dequantize) {
  const Node* quantize = dequantize.operand(0)->producedBy(op::Quantize);
  const std::optional<CodeRange> made = quantize != nullptr ? gridOf(*quantize) : std::nullopt;
  const std::optional<CodeRange> read = gridOf(dequantize);
  return made && read && made->scale == read->scale && made->zero == read->zero ? quantize : nullptr;
}

bool mindsGpus(const Rewriter& build) { return targetOf(build.options()).suffers(fault::kNoInt8); }

bool isWithinAStep(float code, float real, const CodeRange& grid) {
  return std::abs((code - grid.zero) * grid.scale - real) <= grid.scale;
}

bool rectifies(const CodeRange& grid) { return grid.low == grid.zero; }
bool endsAtSix(const CodeRange& grid) { return rectifies(grid) && isWithinAStep(grid.high, 6, grid); }
// As after a hard tanh or a clip to a picture's range, which quantisers leave to the grid.
bool endsAtOne(const CodeRange& grid) {
  return isWithinAStep(grid.high, 1, grid) && (rectifies(grid) || isWithinAStep(grid.low, -1, grid));
}

// It changes no code.
Value* activated(Value* x, const CodeRange& grid, Rewriter& build) {
  const Node* maker = x->producer();
  if (!mindsGpus(build) || maker == nullptr || isOneOf(*maker, {&op::Clip, &op::Dequantize})) return x;
  const auto real = [&](float code) { return (code - grid.zero) * grid.scale; };
  const auto clipped = [&](float low, float high) {
    return build.apply(op::Clip, {x}, {{attr::min, low}, {attr::max, high}});
  };
  if (endsAtSix(grid) && codeOf(6, grid) == grid.high) return clipped(0, 6);
  if (endsAtSix(grid) || endsAtOne(grid)) return clipped(real(grid.low), real(grid.high));
  return rectifies(grid) && !maker->is(op::Relu) ? build.unary(op::Relu, x) : x;
}

Value* fenced(Value* x, Builder& build) {
  const int64_t channels = x->type.dim(1).value();
  const Attributes attributes{{"channels", channels},
                              {"scaleData", recipe::filled({channels}, 1)},
                              {"biasData", recipe::filled({channels}, 0)}};
  return build.createTyped(mnn_op::Scale, {x}, attributes, {x->type}).result();
}

// An operand that holds only values of a grid.
struct Source {
  Value* value;
  CodeRange grid;
  bool isCodes;
  std::string name = {};  // Of the source's tensor, when `value` is from before its rounding.

  Value* asCodes(Rewriter& build) const {
    if (isCodes) return value;
    Value* entry = fenced(activated(value, grid, build), build);
    entry->name = name;
    entry->codes = grid;
    return entry;
  }
};

std::optional<Source> sourceOf(Value* x) {
  if (const Node* fence = x->producedBy(mnn_op::Scale)) {
    Value* held = fence->operand(0);
    const Node* relu = held->producedBy(mnn_op::ReLU);
    const std::optional<CodeRange>& codes = (relu != nullptr ? relu->operand(0) : held)->codes;
    return codes ? std::optional(Source{held, *codes, true}) : std::nullopt;
  }
  const Node* dequantize = x->producedBy(op::Dequantize);
  const std::optional<CodeRange> grid = dequantize != nullptr ? gridOf(*dequantize) : std::nullopt;
  if (!grid || !isImage(x->type)) return std::nullopt;
  const Node* quantize = quantizerOf(*dequantize);
  if (quantize == nullptr || !isImage(quantize->operand(0)->type)) return Source{x, *grid, false};
  return Source{quantize->operand(0), *gridOf(*quantize), false, x->name};
}

// The depthwise kernel ignores the weights' zero points, raises tiny scales, and adds the bias and the result's zero
// point to its 32-bit sums.
bool fitsDepthwiseKernel(const Node& conv, const Encoding& weights, const CodeRange& from, const CodeRange& to) {
  constexpr float kSmallestScale = 1e-6F;
  constexpr float kLargestOffset = 0x1p30F;
  if (weights.zeros != nullptr) return false;
  const Floats scales = toFloats(*weights.scales);
  const Floats biases = conv.operands().size() > 2 ? toFloats(*conv.operand(2)->constant()) : Floats();
  for (size_t i = 0; i < std::max(scales.size(), biases.size()); ++i) {
    const float scale = scales[i % scales.size()];
    const float unit = from.scale * std::max(scale, kSmallestScale);
    const float offset = std::abs(to.zero) * to.scale + (biases.empty() ? 0 : std::abs(biases[i]));
    const bool isNegligible = kSmallestScale * from.scale * static_cast<float>(weights.codes->count()) * 0x1p15F <
                              to.scale * static_cast<float>(weights.codes->dims()[0]);
    if (!(offset / unit < kLargestOffset) || scale < 0 || (scale < kSmallestScale && !isNegligible)) return false;
  }
  return true;
}

bool fitsKernel(const Node& conv, const CodeRange& from, const CodeRange& to) {
  // Shorter rows are stored as floats.
  constexpr int64_t kShortestRow = 4;
  const ConstantPtr weights = conv.operand(1)->constant();
  const Encoding* encoding = weights ? weights->encoding() : nullptr;
  if (encoding == nullptr || encoding->kind != Encoding::Kind::Quantized || encoding->bits != 8) return false;
  const Ints& dims = weights->dims();
  const int64_t scales = encoding->scales->count();
  if (scales != encoding->scales->dims()[0] || (scales != 1 && scales != dims[0]) ||
      weights->count() / dims[0] < kShortestRow || (conv.operands().size() > 2 && !conv.operand(2)->constant())) {
    return false;
  }
  if (isDepthwise(conv)) return fitsDepthwiseKernel(conv, *encoding, from, to);
  return conv.get(attr::group) == 1 && convolutionGivesRightCodes(dims[0]);
}

// Null when the op has to stay in floats.
Value* onCodes(const Node& node, const CodeRange& to, Rewriter& rewriter) {
  const std::optional<Source> first = sourceOf(node.operand(0));
  if (!first) return nullptr;
  if (node.is(op::Add)) {
    const std::optional<Source> second = sourceOf(node.operand(1));
    if (!second || !(first->isCodes || second->isCodes) || !sameShape(node.operand(0)->type, node.operand(1)->type))
      return nullptr;
    const bool needsRelu = rectifies(to) && mindsGpus(rewriter);
    // One that rectifies at the lowest code changes nothing, however it reads the others.
    if (needsRelu && to.zero != kAllCodes.low && !reluGivesRightCodes(node.result()->type.dim(1).value()))
      return nullptr;
    const Values operands{first->asCodes(rewriter), second->asCodes(rewriter)};
    const Attributes attributes{{"opType", "ADD"}, {"T", "DT_FLOAT"}};
    Value* sum = rewriter.createTyped(mnn_op::BinaryOp, operands, attributes, {node.result()->type}).result();
    sum->codes = to;
    if (!needsRelu) return fenced(sum, rewriter);
    // Its kernel wants the very description of its operand, which only spreading gives.
    return fenced(rewriter.createTyped(mnn_op::ReLU, {sum}, {}, {sum->type}).result(), rewriter);
  }
  const Target target = targetOf(rewriter.options());
  if (!fitsKernel(node, first->grid, to) || needsOwnPad(node, target) || isRespeltToGrow(node, target)) return nullptr;
  if (mayOutgrowImages(node, target)) {
    remarkOnOutgrownImages(node, rewriter.graph());
    return nullptr;
  }
  Values operands = node.operands();
  operands[0] = first->asCodes(rewriter);
  Node& conv = rewriter.createTyped(op::Conv, operands, node.attributes, {node.result()->type});
  Value* result = fenced(conv.result(), rewriter);
  Node& anchor = rewriter.anchor();
  rewriter.insertBefore(conv);
  lowerConvolution(conv, rewriter);
  rewriter.insertBefore(anchor);
  Node& lowered = *result->producer()->operand(0)->producer();
  lowered.result()->codes = to;
  if (rectifies(to)) lowered.attributes.set({endsAtSix(to) ? "common.relu6" : "common.relu", 1});
  return result;
}

}  // namespace

bool selectInt8Kernels(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Dequantize) || node.parent()->owner() != nullptr || rewriter.options().forTraining) return false;
  const Node* quantize = quantizerOf(node);
  if (quantize == nullptr || !quantize->result()->hasOneUse() || !isImage(node.result()->type)) return false;
  CodeRange grid = *gridOf(*quantize);
  const Node* reader = quantize;
  if (const Node* relu = soleProducer(reader->operand(0), op::Relu, *reader)) {
    grid.low = grid.zero;
    reader = relu;
  } else if (const Node* clip = soleProducer(reader->operand(0), op::Clip, *reader)) {
    grid = {grid.scale, grid.zero, codeOf(clip->get(attr::min), grid), codeOf(clip->get(attr::max), grid)};
    reader = clip;
  }
  // No layer has such an activation of its own.
  const bool isClipped = reader->is(op::Clip) && !endsAtSix(grid) && !(rectifies(grid) && grid.high == kAllCodes.high);
  if (mindsGpus(rewriter) && (isClipped || endsAtOne(grid))) return false;
  const Node* maker = soleProducer(reader->operand(0), op::Conv, *reader);
  // The sum's kernel has no upper bound but the type's.
  if (maker == nullptr && grid.high == kAllCodes.high && !(mindsGpus(rewriter) && endsAtSix(grid)))
    maker = soleProducer(reader->operand(0), op::Add, *reader);
  Value* result = maker != nullptr && isImage(maker->result()->type) ? onCodes(*maker, grid, rewriter) : nullptr;
  return result != nullptr && rewriter.replace(node, result);
}

}  // namespace tomnn
