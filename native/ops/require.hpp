// The op that makes a model fail as it runs.
#pragma once

#include "ops/declaration.hpp"

namespace tomnn::op {

// (condition, x): x, if the condition holds. Otherwise the model has no answer.
TOMNN_OPS(Require);

}  // namespace tomnn::op
