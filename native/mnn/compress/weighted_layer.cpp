#include "mnn/compress/weighted_layer.hpp"

#include "compress/coded_weights.hpp"
#include "mnn/file/record.hpp"
#include "mnn/file/write/layer_choices.hpp"
#include "mnn/file/write/source_name.hpp"
#include "mnn/ops/ops.hpp"

namespace tomnn {
namespace {

bool hasCodes(const Constant& weights) {
  const Encoding* encoding = weights.encoding();
  return (encoding != nullptr && encoding->kind == Encoding::Kind::Quantized) ||
         dynamic_cast<const CodedWeights*>(&weights) != nullptr;
}

// As the writer names it, for the settings.
Layer layerOf(const Node& node) {
  const Node* holder = node.parent()->owner();
  if (node.record == nullptr) return {node, node.result()->name};
  return {node, node.record->text("name"), holder != nullptr ? holder->attributes.text("name") : ""};
}

}  // namespace

std::vector<WeightedLayer> weightedLayersOf(const Graph& graph, const Options& options, const LayerSettings& settings) {
  LayerChoices listed(settings);
  std::vector<WeightedLayer> layers;
  for (Node* node : allNodes(graph.main())) {
    if (node->op->table != "Convolution2D" || rowOf(*node->op).isOpaque || node->operands().size() != 1) continue;
    const auto sizeOr1 = [&](const char* field) {
      return node->attributes.has(field) ? node->attributes.integer(field) : 1;
    };
    const auto* weights = std::get_if<ConstantPtr>(node->attributes.find("weight"));
    const auto* bias = std::get_if<ConstantPtr>(node->attributes.find("bias"));
    const int64_t rows = sizeOr1("common.outputCount");
    const int64_t area = sizeOr1("common.kernelX") * sizeOr1("common.kernelY");
    if (weights == nullptr || bias == nullptr || hasCodes(**weights) || (*bias)->count() != rows || area <= 0 ||
        (*weights)->count() == 0 || rows == 0 || (*weights)->count() % (rows * area) != 0 ||
        (node->is(mnn_op::Convolution) && sizeOr1("common.group") != 1)) {
      continue;
    }
    const Layer layer = layerOf(*node);
    const WeightChoices own = listed.of(layer);
    const WeightChoices choices{own.bits.value_or(options.weightQuantBits),
                                own.asymmetric.value_or(options.weightQuantAsymmetric),
                                own.block.value_or(options.weightQuantBlock)};
    layers.push_back(
        {node, sourceNameOf(layer), rows, (*weights)->count() / (rows * area), area, choices, own.bits.has_value()});
  }
  return layers;
}

}  // namespace tomnn
