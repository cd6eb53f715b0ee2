// How far a tensor is from the one that it should be.
#pragma once

#include <algorithm>
#include <limits>

#include "ir/constant.hpp"

namespace tomnn::check {

inline constexpr double kIncomparable = std::numeric_limits<double>::infinity();
inline constexpr double kSmallestScale = 1e-6;

struct Difference {
  // Both are kIncomparable when the sizes, the NaNs or the infinities differ.
  double largest = kIncomparable;
  double squares = kIncomparable;
  // The largest finite magnitude that was expected.
  double scale = 0;
  // As `largest`, but leaving out the places where NaN was expected.
  double largestAtNumbers = kIncomparable;
  // And also those where an infinity was, or an integer beyond 32 bits. Models make such values, and then drop them.
  double largestAtPlainNumbers = kIncomparable;

  // A share of the scale. Below `smallestScale`, a tensor is taken for zeros with noise on them.
  double error(double smallestScale = kSmallestScale) const { return largest / std::max(scale, smallestScale); }
  Difference atNumbers() const { return {largestAtNumbers, squares, scale}; }
  Difference atPlainNumbers() const { return {largestAtPlainNumbers, squares, scale}; }
  // As if the two tensors were one.
  void add(const Difference& other);
};

// Element by element, whatever the shapes and types.
Difference differenceOf(const ConstantPtr& actual, const ConstantPtr& expected);

}  // namespace tomnn::check
