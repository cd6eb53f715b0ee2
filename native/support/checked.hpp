// Arithmetic on sizes that come from a file.
#pragma once

#include <cstdint>
#include <span>

#include "support/diagnostic.hpp"

namespace tomnn {

inline int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(Code::LimitExceeded, "a size does not fit in 64 bits");
  return sum;
}

inline int64_t checkedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail(Code::LimitExceeded, "a size does not fit in 64 bits");
  return product;
}

inline int64_t product(std::span<const int64_t> factors) {
  int64_t result = 1;
  for (const int64_t factor : factors) result = checkedMul(result, factor);
  return result;
}

// Both for a positive divisor.
inline int64_t floorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
inline int64_t ceilDiv(int64_t a, int64_t b) { return a / b + (a % b > 0 ? 1 : 0); }

}  // namespace tomnn
