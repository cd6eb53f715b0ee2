// Applies the compression options to one tensor after another, and keeps the account of it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "export/mnn/layer_loss.hpp"
#include "export/mnn/quantized_weights.hpp"
#include "ir/graph.hpp"
#include "options.generated.hpp"
#include "report.hpp"

namespace tomnn {

// The node that a tensor belongs to, and its name in the file.
struct Layer {
  const Node& node;
  std::string_view name;
};

class Compressor {
 public:
  // Fails with Code::InvalidOption for widths that the runtime does not read.
  explicit Compressor(const Options& options);

  bool makesHalves() const { return options_.fp16; }
  bool quantizes() const { return !options_.fp16 && options_.weightQuantBits != 0; }

  PayloadPtr toHalves(const ConstantPtr& weights, const Layer& layer);
  // The weights are rows, one for each output channel, of `channels` kernels of `kernelArea` weights.
  QuantizedWeights quantize(const ConstantPtr& weights, int64_t channels, int64_t kernelArea, const Layer& layer);

  // Both are complete once every payload is written.
  std::vector<Diagnostic> remarks(const Graph& graph) const;
  std::optional<CompressionReport> report() const;

 private:
  LayerLoss& addLayer(const Layer& layer);
  void countSaving(const Constant& weights, uint64_t storedBytes);
  Diagnostic summary() const;

  Options options_;
  std::deque<LayerLoss> layers_;
  // Weights that several layers share are compressed and counted once.
  std::unordered_map<uint64_t, PayloadPtr> halves_;
  std::unordered_map<uint64_t, QuantizedWeights> quantized_;
  int64_t savedBytes_ = 0;
  int64_t layersWithoutBlocks_ = 0;
};

}  // namespace tomnn
