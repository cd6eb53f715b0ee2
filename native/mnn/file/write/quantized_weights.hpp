// A convolution's weights as codes of 2 to 8 bits, with a scale for each group: equal consecutive runs of weights.
#pragma once

#include <cstdint>

#include "mnn/file/write/layer_loss.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// Values of `type` in a convolution's IDSTQuan.
inline constexpr int64_t kCodesType = 1;
inline constexpr int64_t kHalfWeightsType = 3;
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

// Codes start with the number of groups and their length, in 32 bits if one needs more than 16.
inline bool needsWideShape(int64_t groups, int64_t groupLength) { return std::max(groups, groupLength) > UINT16_MAX; }
std::vector<uint8_t> shapeHeaderOf(int64_t groups, int64_t groupLength);

// Both return an IDSTQuan, whose scales must be written after its codes, since they are found with them.
// `loss` is filled in as the codes are written, and must outlive them. Writing a weight that is not finite fails with
// Code::ValueOutOfRange.
Record quantized(const ConstantPtr& weights, const Quantization& how, LayerLoss& loss);

// The codes and scales that the constant's encoding already has. `groupLength` divides the length of its own groups.
Record keptQuantized(const ConstantPtr& weights, int64_t groupLength);

}  // namespace tomnn
