// A lowered convolution whose float weights the writer can store as codes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn {

struct WeightedLayer {
  Node* node;
  std::string name;  // In the source.
  int64_t rows;      // One for each output channel.
  int64_t channels;  // Of the input, in one row.
  int64_t area;
  // With every member set.
  WeightChoices choices;
  // Whether `compressionParamsFile` has its bits.
  bool isListed;

  int64_t count() const { return rows * channels * area; }
  // Going by its few input channels.
  bool readsImage() const { return !isDepthwise() && channels <= 4; }
  bool isDepthwise() const { return node->op->name.ends_with("Depthwise"); }
  const ConstantPtr& weights() const { return node->attributes.constant("weight"); }
};

// In running order, those of bodies too. A .mnn source's weights count only where the model file has them as floats.
std::vector<WeightedLayer> weightedLayersOf(const Graph& graph, const Options& options, const LayerSettings& settings);

}  // namespace tomnn
