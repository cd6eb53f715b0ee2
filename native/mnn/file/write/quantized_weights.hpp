// A convolution's weights as codes of 2 to 8 bits, with a scale for each group: equal consecutive runs of weights.
#pragma once

#include <cstdint>

#include "mnn/file/write/fields.hpp"
#include "mnn/file/write/layer_loss.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// The runtime's packed kernels take input channels this many at a time.
inline constexpr int64_t kBlockMultiple = 16;

struct Quantization {
  int bits = 8;
  int64_t groupLength = 0;
  // A group has its lowest value as well as a scale.
  bool asymmetric = false;
  bool halfScales = false;
  // Half-quadratic refinement; needs `asymmetric`.
  bool refined = false;
};

struct QuantizedWeights {
  // The scalar fields of Convolution2D.quanParameter.
  Fields description;
  PayloadPtr codes;
  // Must be written after the codes, since the scales are found with them.
  PayloadPtr scales;
  std::string_view scalesPath;
};

// `loss` is filled in as the codes are written, and must outlive them. Writing a weight that is not finite fails with
// Code::ValueOutOfRange.
QuantizedWeights quantized(const ConstantPtr& weights, const Quantization& how, LayerLoss& loss);

// The codes and scales that the constant's encoding already has. `groupLength` divides the length of its own groups.
QuantizedWeights keptQuantized(const ConstantPtr& weights, int64_t groupLength);

}  // namespace tomnn
