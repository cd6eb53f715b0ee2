// Turns comparisons into a verdict, and finds the node to blame.
#pragma once

#include <cstdint>
#include <vector>

#include "check/check.hpp"
#include "check/comparison.hpp"

namespace tomnn::check {

struct Standard {
  double threshold = 0;
  // The file may round what the source does not.
  bool isCompressed = false;
  bool approximatesGelu = false;
  bool mayLeaveOutputsPacked = false;
  // The source nodes that round to the user's own scales, which may cost any amount.
  std::vector<uint32_t> scaledSources;
};

// `free` is the free run on these inputs. Where it leaves a doubt, the model runs again layer by layer.
CheckReport judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard);

}  // namespace tomnn::check
