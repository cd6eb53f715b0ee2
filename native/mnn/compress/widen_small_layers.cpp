// Without samples, every layer is taken to add as much error as any other, whatever its size. A depthwise one adds
// more, since each of its results sums too few weights for their errors to cancel.
#include "mnn/compress/widen_small_layers.hpp"

#include <cmath>

#include "compress/widening.hpp"
#include "mnn/compress/weighted_layer.hpp"
#include "mnn/file/write/compressor.hpp"
#include "mnn/file/write/half_weights.hpp"

namespace tomnn {
namespace {

// Of the bytes that all layers take at the bits that were asked for.
constexpr double kSpareShare = 0.06;
constexpr int64_t kLargestSmallLayer = 1 << 16;
constexpr double kErrorOfDepthwise = 8;

}  // namespace

void widenSmallLayers(const Graph& graph, const Options& options, LayerSettings& settings) {
  if (options.fp16 || options.weightQuantBits < 2 || options.weightQuantBits > 8) return;
  const std::vector<WeightedLayer> layers = weightedLayersOf(graph, options, settings);
  std::vector<Ints> widths(layers.size());
  std::vector<Ladder> ladders(layers.size());
  double spare = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    const WeightedLayer& layer = layers[i];
    if (layer.isListed || needsFloatWeights(*layer.node, layer.channels, layer.area)) continue;
    const auto quantizationAt = [&](int64_t bits) {
      return quantizationOf({bits, layer.choices.asymmetric, layer.choices.block}, layer.channels, layer.area, options);
    };
    widths[i] = {quantizationAt(options.weightQuantBits).bits};
    const bool isSmall = layer.count() <= kLargestSmallLayer;
    if ((isSmall || layer.isDepthwise()) && widths[i].front() < 8) widths[i].push_back(8);
    if (isSmall && fitsHalves(*layer.weights())) widths[i].push_back(kHalfBits);
    for (const int64_t bits : widths[i]) {
      const Quantization how = quantizationAt(bits);
      ladders[i].push_back({bits == kHalfBits ? 2.0 * static_cast<double>(layer.count()) : how.bytesOf(layer.count()),
                            std::ldexp(layer.isDepthwise() ? kErrorOfDepthwise : 1, -2 * static_cast<int>(bits))});
    }
    spare += kSpareShare * ladders[i].front().bytes;
  }
  std::vector<size_t> rungs(layers.size());
  for (const Widening& step : orderOfWidening(ladders)) {
    const Ladder& ladder = ladders[step.layer];
    const double added = ladder[step.rung].bytes - ladder[rungs[step.layer]].bytes;
    if (added > spare) continue;
    spare -= added;
    rungs[step.layer] = step.rung;
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    const WeightChoices& asked = layers[i].choices;
    if (rungs[i] > 0)
      settings.push_back({.node = layers[i].node, .choices = {widths[i][rungs[i]], asked.asymmetric, asked.block}});
  }
}

}  // namespace tomnn
