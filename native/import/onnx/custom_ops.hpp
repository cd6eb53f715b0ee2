// Keeps a node that no importer knows.
#pragma once

#include "import/onnx/graph_importer.hpp"

namespace tomnn::onnx {

// Fills in the state's outputs.
void keepCustomOp(NodeState& state, Scope& scope, const Options& options);

}  // namespace tomnn::onnx
