// relu(conv(x, w))  ->  round(relu(conv(round(x), round(w)))), where each rounding is a Quantize and a Dequantize
// That is how a quantised source model is imported, so the same passes then choose the runtime's int8 kernels where
// they are right. The scales are for weights with their batch norm merged, so this runs after the merging.
#include "compress/activation_scales.hpp"

#include <algorithm>
#include <unordered_map>

#include "ops/match.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

Value* rounded(Value* x, const Calibration& range, Builder& build) {
  Floats scales = range.scales;
  // A channel of zeros has the scale 0, and any other gives the same.
  std::ranges::replace(scales, 0.0F, 1.0F);
  const Ints dims = scales.size() == 1 ? Ints{} : Ints{std::ssize(scales), 1, 1, 1};
  Value* scale = build.floats(dims, scales);
  Value* zero = build.floats(dims, Floats(scales.size(), static_cast<float>(range.zero)));
  Value* codes = build.apply(op::Quantize, {x, scale, zero},
                             {{attr::to, "i8"}, {attr::lowestCode, range.low}, {attr::highestCode, range.high}});
  return build.apply(op::Dequantize, {codes, scale, zero});
}

// The result of `last` is the layer's output.
void quantizeLayer(Node& conv, Node& last, const LayerSetting& layer, Rewriter& rewriter) {
  const int64_t channels = conv.operand(1)->constant()->dims().front();
  if (layer.weights.scales.size() != 1 && std::ssize(layer.weights.scales) != channels) {
    fail(Code::InvalidOption, cat("compressionParamsFile gives '", layer.name, "' ", layer.weights.scales.size(),
                                  " weight scales, but it has ", channels, " output channels"));
  }
  rewriter.at(conv);
  // The layer before may have set this tensor's scale, which then stands, as in MNNConvert.
  if (conv.operand(0)->producedBy(op::Dequantize) == nullptr)
    rewriter.setOperand(conv, 0, rounded(conv.operand(0), layer.input, rewriter));
  rewriter.setOperand(conv, 1, rounded(conv.operand(1), layer.weights, rewriter));
  rewriter.at(last);
  rewriter.replace(last, rounded(rewriter.apply(*last.op, last.operands(), last.attributes), layer.output, rewriter));
}

}  // namespace

void applyActivationScales(const LayerSettings& layers, Rewriter& rewriter) {
  std::unordered_map<uint32_t, const LayerSetting*> bySource;
  for (const LayerSetting& layer : layers) {
    if (!layer.hasScales) continue;
    for (const uint32_t source : layer.sources) bySource[source] = &layer;
  }
  if (layers.empty()) return;
  const auto layerOf = [&](const Node* node) -> const LayerSetting* {
    for (const uint32_t source : node != nullptr ? node->origins : std::vector<uint32_t>()) {
      if (const auto found = bySource.find(source); found != bySource.end()) return found->second;
    }
    return nullptr;
  };

  std::vector<bool> isApplied(layers.size());
  for (Node* conv : std::vector(rewriter.nodes())) {
    if (conv->parent() == nullptr || !conv->is(op::Conv) || !conv->operand(1)->constant()) continue;
    Node* last = soleReader(conv->result(), op::Relu);
    if (last == nullptr) last = soleReader(conv->result(), op::Clip);
    if (layerOf(last) == nullptr) last = conv;
    const LayerSetting* layer = layerOf(last);
    if (layer == nullptr) continue;
    isApplied[static_cast<size_t>(layer - layers.data())] = true;
    quantizeLayer(*conv, *last, *layer, rewriter);
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    if (!layers[i].hasScales || isApplied[i]) continue;
    fail(Code::InvalidOption,
         cat("compressionParamsFile has scales for '", layers[i].name, "', but ",
             layers[i].sources.empty() ? "the model has no such tensor" : "no convolution of its own makes that"));
  }
  if (bySource.empty()) return;
  rewriter.graph().remark({.code = Code::Compressed,
                           .message = "Some layers round their inputs, weights and results to the scales in "
                                      "compressionParamsFile, so the results differ from the source model's.",
                           .severity = Severity::Note});
}

}  // namespace tomnn
