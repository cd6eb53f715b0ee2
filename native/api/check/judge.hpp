// Turns comparisons into a verdict, and finds the node to blame.
#pragma once

#include "api/check/check.hpp"
#include "api/check/comparison.hpp"
#include "api/check/losses.hpp"

namespace tomnn::check {

struct Standard {
  double threshold = 0;
  bool mayLeaveOutputsPacked = false;
  bool hasMadeUpInputs = false;
  LossRules losses;
};

// `free` is the free run on these inputs. Where it leaves a doubt, the model runs again layer by layer.
CheckReport judge(const Pair& pair, const Constants& inputs, const Comparison& free, const Standard& standard);

}  // namespace tomnn::check
