#include "check/difference.hpp"

#include <algorithm>
#include <cmath>

#include "check/tensors.hpp"
#include "ops/recipes/recipes.hpp"

namespace tomnn::check {
namespace {

// The runtime has only int32, as which a bound beyond it is clamped, and an unsigned number keeps its bits.
Difference ofIntegers(const Ints& actual, const Ints& expected) {
  Difference found{0, 0};
  for (size_t i = 0; i < actual.size(); ++i) {
    found.scale = std::max(found.scale, std::abs(static_cast<double>(expected[i])));
    if (actual[i] == std::clamp<int64_t>(expected[i], INT32_MIN, INT32_MAX) ||
        static_cast<uint32_t>(actual[i]) == expected[i]) {
      continue;
    }
    const double gap = std::abs(static_cast<double>(actual[i]) - static_cast<double>(expected[i]));
    found.largest = std::max(found.largest, gap);
    found.squares += gap * gap;
  }
  return found;
}

Difference ofFloats(std::span<const float> actual, std::span<const float> expected) {
  Difference found{0, 0, largestOf(expected)};
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i]) continue;
    const double gap = std::abs(static_cast<double>(actual[i]) - expected[i]);
    if (std::isnan(gap)) {
      if (std::isnan(actual[i]) && std::isnan(expected[i])) continue;
      return {.scale = found.scale};
    }
    found.largest = std::max(found.largest, gap);
    found.squares += gap * gap;
  }
  return found;
}

}  // namespace

Difference differenceOf(const ConstantPtr& actual, const ConstantPtr& expected) {
  if (actual->count() != expected->count()) return {};
  if (!isFloat(actual->element()) && !isFloat(expected->element()))
    return ofIntegers(toInts(*actual), toInts(*expected));
  return ofFloats(floatsOf(*load(recipe::cast(actual, Element::F32))),
                  floatsOf(*load(recipe::cast(expected, Element::F32))));
}

}  // namespace tomnn::check
