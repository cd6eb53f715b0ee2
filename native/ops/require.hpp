// The op that makes a model fail as it runs.
#pragma once

#include "ir/op.hpp"

namespace tomnn::op {

// (condition, x): x, if the condition holds. Otherwise the model has no answer.
extern const OpDef Require;

}  // namespace tomnn::op
