// Finds the entry of `compressionParamsFile` that is about a layer's weights.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"

namespace tomnn {

// The node that a tensor belongs to, and its name in the file.
struct Layer {
  const Node& node;
  std::string_view name;
  // Only in a model that was read from MNN's own format, whose subgraphs may reuse names.
  std::optional<std::string> subgraph = {};
};

// All that is wrong fails with Code::InvalidOption.
class LayerChoices {
 public:
  // The settings must outlive it.
  explicit LayerChoices(const LayerSettings& settings);

  // Of the file's entries.
  bool empty() const { return byName_.empty(); }
  // By the layer's name, or by a source node that it came from.
  WeightChoices of(const Layer& layer);
  void requireAllMatched() const;

 private:
  WeightChoices inFile(const Layer& layer);

  const LayerSettings& settings_;
  // Of places in `settings_`.
  std::unordered_map<const Node*, uint32_t> byNode_;
  std::unordered_map<std::string_view, std::vector<uint32_t>> byName_;
  std::unordered_map<uint32_t, std::vector<uint32_t>> bySource_;
  std::vector<bool> isMatched_;
  std::vector<std::string> layerNames_;
};

}  // namespace tomnn
