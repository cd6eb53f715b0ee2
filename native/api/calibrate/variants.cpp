#include "api/calibrate/variants.hpp"

#include "compress/compensation.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::calibration {

std::vector<Variant> variantsOf(LayerSurvey& survey, std::span<const Quantization> quantizations,
                                const Floats& inputFactors) {
  const WeightedLayer& layer = *survey.layer;
  const ConstantPtr bias = layer.node->attributes.constant("bias");
  Floats means;
  std::vector<Compensation> compensations;
  for (int64_t channel = 0; InputMoments& inputs : std::exchange(survey.inputs, {})) {
    Floats factors;
    for (; !inputFactors.empty() && std::ssize(factors) < inputs.length(); ++channel)
      factors.insert(factors.end(), layer.area, inputFactors[channel]);
    if (!factors.empty()) inputs.scale(factors);
    for (const float mean : inputs.means()) means.push_back(mean);
    if (survey.needsProducts) compensations.emplace_back(std::move(inputs), true);
  }
  const ConstantPtr& weights = layer.weights();
  std::vector<Variant> variants;
  for (const Quantization& how : quantizations) {
    if (how.bits == kHalfBits) {
      variants.push_back({kHalfBits, weights, bias, 2.0 * static_cast<double>(layer.count())});
      continue;
    }
    const CodedPtr coded = compensations.empty() ? CodedWeights(weights, how, layer.name).held()
                                                 : compensated(weights, how, compensations, layer.name);
    ConstantPtr corrected = bias;
    if (!means.empty()) {
      const Floats corrections = biasCorrection(*weights, *coded, layer.rows, means);
      corrected = load(recipe::binary(kernels::Binary::Add, bias, floatConstant(bias->dims(), corrections)));
    }
    variants.push_back({how.bits, coded, corrected, how.bytesOf(layer.count())});
  }
  return variants;
}

}  // namespace tomnn::calibration
