// Applies the compression options to one tensor after another, and keeps the account of it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "compress/layer_loss.hpp"
#include "ir/graph.hpp"
#include "mnn/file/write/layer_choices.hpp"
#include "mnn/file/write/quantized_weights.hpp"
#include "options.generated.hpp"
#include "reports.generated.hpp"

namespace tomnn {

inline bool asksForCodes(const Options& options) {
  return !options.fp16 && (options.weightQuantBits != 0 || options.int8 || options.maxError > 0);
}

// For rows, one for each output channel, of `channels` kernels of `kernelArea` weights. Every choice must be set.
Quantization quantizationOf(const WeightChoices& choices, int64_t channels, int64_t kernelArea, const Options& options);

// Whether low-memory mode could get the layer wrong if its weights were codes and its input floats.
bool needsFloatWeights(const Node& layer, int64_t channels, int64_t kernelArea);

class Compressor {
 public:
  // Fails with Code::InvalidOption for widths that the runtime does not read.
  // The settings must outlive it.
  Compressor(const Options& options, const LayerSettings& settings);

  const Options& options() const { return options_; }
  bool makesHalves() const { return options_.fp16; }
  // Whether any layer may be.
  bool quantizes() const { return asksForCodes(options_) || (!options_.fp16 && !choices_.empty()); }
  // With every member set. 0 bits leave the weights as they are.
  WeightChoices choicesFor(const Layer& convolution);
  void requireAllSettingsUsed() const { choices_.requireAllMatched(); }

  PayloadPtr toHalves(const ConstantPtr& weights, const Layer& layer);
  // Weights that have no codes yet get them as `choices` say.
  Record quantize(const ConstantPtr& weights, int64_t channels, int64_t kernelArea, const Layer& layer,
                  const WeightChoices& choices);
  // Takes a table into the account, which a pass has quantised.
  void count(const PackedCodes& table, const Layer& layer);

  // Both are complete once every payload is written.
  std::vector<Diagnostic> remarks(const Graph& graph) const;
  std::optional<CompressionReport> report() const;

 private:
  void count(const CodedPtr& weights, const Layer& layer);
  void noteChoice(const Layer& layer, LayerChoice choice);
  Diagnostic summary() const;
  void remarkOnIdleOptions(std::vector<Diagnostic>& remarks) const;

  Options options_;
  LayerChoices choices_;
  std::vector<std::shared_ptr<LayerLoss>> layers_;
  std::vector<LayerChoice> chosen_;
  std::unordered_set<std::string> namesOfChosen_;
  // Weights that several layers share are compressed and counted once.
  std::unordered_map<uint64_t, PayloadPtr> halves_;
  std::unordered_map<uint64_t, CodedPtr> coded_;
  int64_t savedBytes_ = 0;
  int64_t layersWithoutBlocks_ = 0;
};

}  // namespace tomnn
