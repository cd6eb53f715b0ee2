#include "api/check/difference.hpp"

#include <algorithm>
#include <cmath>

#include "eval/tensors.hpp"
#include "ops/constants/recipes.hpp"

namespace tomnn::check {
namespace {

Difference none(double scale) { return {0, 0, scale, 0, 0}; }

void note(Difference& found, double gap, bool isNumber, bool isPlain) {
  found.largest = std::max(found.largest, gap);
  found.squares += gap * gap;
  if (isNumber) found.largestAtNumbers = std::max(found.largestAtNumbers, gap);
  if (isPlain) found.largestAtPlainNumbers = std::max(found.largestAtPlainNumbers, gap);
}

// The runtime's int32 holds the bits of an unsigned number.
Difference ofIntegers(const Ints& actual, const Ints& expected, bool isUnsigned) {
  Difference found = none(0);
  for (size_t i = 0; i < actual.size(); ++i) {
    found.scale = std::max(found.scale, std::abs(static_cast<double>(expected[i])));
    if (actual[i] == expected[i] || (isUnsigned && static_cast<uint32_t>(actual[i]) == expected[i])) continue;
    const double gap = std::abs(static_cast<double>(actual[i]) - static_cast<double>(expected[i]));
    note(found, std::max(gap, 1.0), expected[i] != kCastOfNan,
         expected[i] >= INT32_MIN && expected[i] <= (isUnsigned ? int64_t{UINT32_MAX} : INT32_MAX));
  }
  return found;
}

Difference ofFloats(std::span<const float> actual, std::span<const float> expected) {
  Difference found = none(largestOf(expected));
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    const double gap = std::abs(static_cast<double>(actual[i]) - expected[i]);
    note(found, std::isnan(gap) ? kIncomparable : gap, !std::isnan(expected[i]), std::isfinite(expected[i]));
  }
  return found;
}

}  // namespace

void Difference::add(const Difference& other) {
  largest = std::max(largest, other.largest);
  squares += other.squares;
  scale = std::max(scale, other.scale);
  largestAtNumbers = std::max(largestAtNumbers, other.largestAtNumbers);
  largestAtPlainNumbers = std::max(largestAtPlainNumbers, other.largestAtPlainNumbers);
}

Difference differenceOf(const ConstantPtr& actual, const ConstantPtr& expected) {
  if (actual->count() != expected->count()) return {};
  if (!isFloat(actual->element()) && !isFloat(expected->element()))
    return ofIntegers(toInts(*actual), toInts(*expected), !isSigned(expected->element()));
  return ofFloats(floatsOf(*load(recipe::cast(actual, Element::F32))),
                  floatsOf(*load(recipe::cast(expected, Element::F32))));
}

}  // namespace tomnn::check
