// Between floats and the bit patterns of halves, which sit in the low half of each lane.
#pragma once

#include "kernels/lanes.hpp"

namespace tomnn::kernels {

inline constexpr int32_t kFloatInfinityBits = 0x7f800000;
inline constexpr int32_t kHalfInfinityBits = 0x7c00;
inline constexpr int32_t kHalfSignBit = 0x8000;
inline constexpr int kExtraMantissaBits = 13;
inline constexpr int32_t kExtraExponentBias = (127 - 15) << 23;

inline FloatLanes widenHalves(IntLanes halves) {
  const IntLanes magnitude = halves & IntLanes(kHalfSignBit - 1);
  const IntLanes shifted = magnitude << kExtraMantissaBits;
  const IntLanes subnormal = bitsOf(toFloats(magnitude) * 0x1p-24f);
  IntLanes bits = xsimd::select(magnitude < IntLanes(0x400), subnormal, shifted + IntLanes(kExtraExponentBias));
  bits = xsimd::select(magnitude >= IntLanes(kHalfInfinityBits), shifted | IntLanes(kFloatInfinityBits), bits);
  return fromBits(bits | ((halves & IntLanes(kHalfSignBit)) << 16));
}

// The bits of the nearest half, as a float. Right only from the smallest normal half to the largest.
inline IntLanes roundNormal(IntLanes magnitude) {
  const IntLanes odd = (magnitude >> kExtraMantissaBits) & IntLanes(1);
  return (magnitude + IntLanes(0xfff) + odd) & IntLanes(~0x1fff);
}
inline IntLanes narrowNormal(IntLanes rounded) {
  return (rounded - IntLanes(kExtraExponentBias)) >> kExtraMantissaBits;
}
inline IntLanes halfSignOf(FloatLanes x) { return (bitsOf(x) >> 16) & IntLanes(kHalfSignBit); }

inline IntLanes narrowToHalves(FloatLanes x) {
  const IntLanes magnitude = bitsOf(xsimd::abs(x));
  const IntLanes bounded = xsimd::min(magnitude, bitsOf(FloatLanes(65536.0f)));
  // Next to 0.5 a float's last bit is worth as much as a subnormal half's, so the addition does the rounding.
  const IntLanes subnormal = bitsOf(fromBits(bounded) + 0.5f) - bitsOf(FloatLanes(0.5f));
  const IntLanes normal = narrowNormal(roundNormal(bounded));
  IntLanes halves = xsimd::select(bounded < bitsOf(FloatLanes(0x1p-14f)), subnormal, normal);
  halves = xsimd::select(magnitude > IntLanes(kFloatInfinityBits), IntLanes(kHalfInfinityBits | 0x200), halves);
  return halves | halfSignOf(x);
}

}  // namespace tomnn::kernels
