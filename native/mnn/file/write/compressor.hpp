// Applies the compression options to one tensor after another, and keeps the account of it.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ir/graph.hpp"
#include "mnn/file/write/layer_choices.hpp"
#include "mnn/file/write/layer_loss.hpp"
#include "mnn/file/write/quantized_weights.hpp"
#include "options.generated.hpp"
#include "reports.generated.hpp"

namespace tomnn {

class Compressor {
 public:
  // Fails with Code::InvalidOption for widths that the runtime does not read.
  // The settings must outlive it.
  Compressor(const Options& options, const LayerSettings& settings);

  const Options& options() const { return options_; }
  bool makesHalves() const { return options_.fp16; }
  // Whether any layer may be.
  bool quantizes() const { return !options_.fp16 && (options_.weightQuantBits != 0 || !choices_.empty()); }
  // With every member set. 0 bits leave the weights as they are.
  WeightChoices choicesFor(const Layer& convolution);
  void requireAllSettingsUsed() const { choices_.requireAllMatched(); }

  PayloadPtr toHalves(const ConstantPtr& weights, const Layer& layer);
  // The weights are rows, one for each output channel, of `channels` kernels of `kernelArea` weights.
  Record quantize(const ConstantPtr& weights, int64_t channels, int64_t kernelArea, const Layer& layer,
                  const WeightChoices& choices);

  // Both are complete once every payload is written.
  std::vector<Diagnostic> remarks(const Graph& graph) const;
  std::optional<CompressionReport> report() const;

 private:
  LayerLoss& addLayer(const Layer& layer);
  void countSaving(const Constant& weights, uint64_t storedBytes);
  Diagnostic summary() const;
  void remarkOnIdleOptions(std::vector<Diagnostic>& remarks) const;

  Options options_;
  LayerChoices choices_;
  std::deque<LayerLoss> layers_;
  // Weights that several layers share are compressed and counted once.
  std::unordered_map<uint64_t, PayloadPtr> halves_;
  std::unordered_map<uint64_t, Record> quantized_;
  int64_t savedBytes_ = 0;
  int64_t layersWithoutBlocks_ = 0;
};

}  // namespace tomnn
