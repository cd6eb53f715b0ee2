// How far a tensor is from the one that it should be.
#pragma once

#include <limits>

#include "ir/constant.hpp"

namespace tomnn::check {

inline constexpr double kIncomparable = std::numeric_limits<double>::infinity();

struct Difference {
  // Both are kIncomparable when the sizes, the NaNs or the infinities differ.
  double largest = kIncomparable;
  double squares = kIncomparable;
  // The largest finite magnitude that was expected.
  double scale = 0;

  // A share of the scale. Below `smallestScale`, a tensor is taken for zeros with noise on them.
  double error(double smallestScale = 1e-6) const { return largest / (scale > smallestScale ? scale : smallestScale); }
};

// Element by element, whatever the shapes and types.
Difference differenceOf(const ConstantPtr& actual, const ConstantPtr& expected);

}  // namespace tomnn::check
