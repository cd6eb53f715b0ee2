// Finds the scale and the offset of one group of weights, and its codes.
#pragma once

#include <cstdint>
#include <span>

#include "compress/layer_loss.hpp"

namespace tomnn {

// Codes of 2 to 8 bits, with a grid for each group: equal consecutive runs of weights.
struct Quantization {
  int bits = 8;
  int64_t groupLength = 0;
  // A group has its lowest value as well as a scale.
  bool asymmetric = false;
  bool halfScales = false;
  // Half-quadratic refinement after the search; needs `asymmetric`.
  bool refined = false;
  float leastStep = 0;

  int levels() const { return 1 << bits; }
  // Centred codes have no use for the lowest. Bytes spare it, since a kernel that sums two products in 16 bits, as
  // ARM's without dot products does, overflows on two of -128 by -128.
  uint8_t firstCode() const { return !asymmetric || bits == 8 ? 1 : 0; }
  double bytesOf(int64_t weights) const {
    const int perGroup = (asymmetric ? 2 : 1) * (halfScales ? 2 : 4);
    return static_cast<double>(weights) * (bits / 8.0 + perGroup / static_cast<double>(groupLength));
  }
};

// All give the grid as the runtime will read it, and fail with Code::ValueOutOfRange at a weight that is not finite.
kernels::Grid searchGrid(std::span<const float> group, const Quantization& how, LayerLoss& loss);
// Tries more grids, for the least error when each weight counts as much as its importance, which averages 1.
kernels::Grid searchGrid(std::span<const float> group, std::span<const float> importance, const Quantization& how,
                         LayerLoss& loss);
// Gives each weight its nearest code, and then fits the grid to those codes.
kernels::Grid codeGroup(std::span<const float> group, uint8_t* codes, const Quantization& how, LayerLoss& loss);

}  // namespace tomnn
