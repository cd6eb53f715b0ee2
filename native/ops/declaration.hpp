// Declaring a neutral op also makes its name known to the text form.
#pragma once

#include <vector>

#include "ir/op.hpp"

namespace tomnn {

// In no particular order.
inline std::vector<const OpDef*>& neutralOps() {
  static std::vector<const OpDef*> ops;
  return ops;
}

inline bool addNeutralOps(const auto&... ops) {
  (neutralOps().push_back(&ops), ...);
  return true;
}

}  // namespace tomnn

#define TOMNN_OPS(first, ...)                          \
  extern const OpDef first __VA_OPT__(, ) __VA_ARGS__; \
  inline const bool kHas##first = addNeutralOps(first __VA_OPT__(, ) __VA_ARGS__)
