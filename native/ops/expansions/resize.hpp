// The attributes of Resize, and what that op means.
#pragma once

#include <string>

#include "ops/builder.hpp"

namespace tomnn {

namespace attr {
inline constexpr Key<std::string> coordinates{"coordinates"}, rounding{"rounding", "floor"};
inline constexpr Key<float> cubicA{"cubicA", -0.75F}, outside{"outside", 0};
inline constexpr Key<bool> excludeOutside{"excludeOutside"}, antialias{"antialias"}, roundSizes{"roundSizes"},
    fractionalSizes{"fractionalSizes"}, bySteps{"bySteps"};
}  // namespace attr

struct Resampling {
  // Not negative, and each once.
  Ints axes;
  // "nearest", which alone takes integers too, "linear" or "cubic".
  std::string mode = "nearest";
  // Where element i of the result lies in the input:
  //   "asymmetric"    i / scale
  //   "halfPixel"     (i + 0.5) / scale - 0.5
  //   "halfPixelOr0"  the same, but 0 in a result of one element
  //   "centred"       "halfPixel", shifted so that the centres agree although the size was rounded
  //   "pixelCentre"   (i + 0.5) / scale
  //   "alignCorners"  the first and last elements agree
  //   "crop"          they agree with the ends of the region; what lies outside the input is `outside`
  std::string coordinates = "asymmetric";
  // For "nearest": "floor", "ceil", "halfDown", "halfUp", or "byScale", which is "ceil" only for a scale below 1.
  std::string rounding = attr::rounding.fallback;
  float cubicA = attr::cubicA.fallback;
  float outside = attr::outside.fallback;
  // Taps outside the input are dropped, rather than moved to its edge.
  bool excludeOutside = false;
  // The filter widens by 1 / scale when it shrinks an axis.
  bool antialias = false;
  // A scale gives the nearest size, rather than the one below.
  bool roundSizes = false;
  // "alignCorners" and "crop" take the last element to be at size * scale - 1, even if that is a fraction.
  bool fractionalSizes = false;
  // Positions are products with a step, which is rounded to a float first, as in PyTorch and TensorFlow. ONNX Runtime
  // divides by the scale. The two pick other elements for "nearest" where a position is whole.
  bool bySteps = false;

  // A position this near to a half is rounded as that half.
  float tieTolerance() const { return bySteps ? 0 : 1e-6F; }

  // Fails with Code::InvalidGraph on an unknown name.
  static Resampling of(const Attributes& attributes);
  Attributes attributes() const;
};

// The entries of the target whose axes may change. The others are known to stay as they are.
Ints changingEntries(const Type& x, Value* target, const Resampling& resampling);
// A Resize of only these entries of the target; x itself when there is none. Not for "crop".
Value* resizeEntries(Builder& build, Value* x, Value* target, Resampling resampling, const Ints& entries);

Values expandResize(Builder& build, const Values& operands, const Attributes& attributes);

}  // namespace tomnn
