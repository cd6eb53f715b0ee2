// The ways in which one layer's weights can be stored, each as good as the samples make it.
#pragma once

#include "api/calibrate/survey.hpp"
#include "compress/grid_search.hpp"

namespace tomnn::calibration {

struct Variant {
  int64_t bits;
  // For fp16 they are floats still, which the writer rounds.
  ConstantPtr weights;
  ConstantPtr bias;
  double bytes;
};

// One for each quantisation, in their order. `inputFactors` have scaled the input's channels since the survey, and may
// be empty. The survey's moments are used up.
std::vector<Variant> variantsOf(LayerSurvey& survey, std::span<const Quantization> quantizations,
                                const Floats& inputFactors);

}  // namespace tomnn::calibration
