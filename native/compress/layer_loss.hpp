// What compressing one tensor has cost.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/quantize.hpp"

namespace tomnn {

struct LayerLoss {
  std::string name;
  std::vector<uint32_t> origins;
  kernels::Loss squares = {};
  // How many were too large for a half.
  uint64_t clampedWeights = 0;
  uint64_t clampedScales = 0;

  // A payload that both files hold is made twice.
  void restart() {
    squares = {};
    clampedWeights = clampedScales = 0;
  }
};

}  // namespace tomnn
