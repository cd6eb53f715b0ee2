// A rank can be lost, most often after a branch that squeezes an axis only if it is 1. Many ops accept one rank only,
// and so bring it back.
#pragma once

#include "import/onnx/node_state.hpp"

namespace tomnn::onnx {

// Replaces each input of unknown rank by a view of the rank that the op implies, if it does.
void applyImpliedRanks(NodeState& state, Builder& build);

}  // namespace tomnn::onnx
