// Runs the uncompressed file on the samples, and notes what its tensors and its layers' inputs are like.
#pragma once

#include "api/calibrate/trials.hpp"
#include "api/draft.hpp"
#include "compress/input_moments.hpp"
#include "mnn/compress/activations.hpp"
#include "mnn/compress/weighted_layer.hpp"

namespace tomnn::calibration {

struct LayerSurvey {
  const WeightedLayer* layer;
  // Without them only the means are found, which costs next to nothing.
  bool needsProducts;
  // One, or one for each channel of a depthwise layer. Empty for a layer in a body, and for a transposed one.
  std::vector<InputMoments> inputs = {};

  int64_t bytes() const;
};

struct GraphSurvey {
  bool needsRanges;
  Activations activations = {};
  // In all samples, of the main graph's products and convolutions.
  std::unordered_map<const Node*, double> multiplyAdds = {};
};

// `graph` may be null, and then each run ends at the last of the layers.
void survey(const Draft& draft, Trials& trials, std::span<LayerSurvey> layers, GraphSurvey* graph);

}  // namespace tomnn::calibration
