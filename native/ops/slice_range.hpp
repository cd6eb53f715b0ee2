// The elements that a Slice takes from one axis of known size.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tomnn {

struct SliceRange {
  SliceRange(int64_t size, int64_t start, int64_t end, int64_t step) {
    const auto bounded = [&](int64_t bound, int64_t low, int64_t high) {
      return std::max(low, std::min(bound < 0 ? bound + size : bound, high));
    };
    first = bounded(start, 0, step > 0 ? size : size - 1);
    const int64_t distance = step > 0 ? bounded(end, 0, size) - first : first - bounded(end, -1, size - 1);
    count = distance <= 0 || size == 0 ? 0 : 1 + (step > 0 ? (distance - 1) / step : (1 - distance) / step);
  }

  int64_t first;
  int64_t count;
};

}  // namespace tomnn
