// The order in which compression is given up to meet an error budget: first what costs the most error for its gain.
// Each part's error is measured alone, at the outputs.
#pragma once

#include "api/calibrate/variants.hpp"
#include "compress/widening.hpp"
#include "mnn/compress/int8_plan.hpp"

namespace tomnn::calibration {

struct Step {
  std::vector<const Node*> inFloats = {};
  std::optional<Widening> widening = {};
  // What the weights would cost without this step, if each were rounded to its nearest code.
  double plainErrorBefore = 0;
};

// The draft is of the graph in floats.
std::vector<Step> stepsOutOfInt8(const Draft& draft, Trials& trials, const Int8Plan& plan,
                                 std::span<const WeightedLayer> layers, const GraphSurvey& survey);
// By the errors of plain rounding, which are the same on inputs unlike the samples.
std::vector<Step> stepsToMoreBits(const Draft& draft, Trials& trials, std::span<const WeightedLayer> layers,
                                  std::span<const std::vector<Variant>> variants, const GraphSurvey& survey);

}  // namespace tomnn::calibration
