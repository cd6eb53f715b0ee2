// The sizes that the GPU backends take when they keep tensors in images.
#pragma once

#include "ir/graph.hpp"
#include "mnn/target/target.hpp"

namespace tomnn {

// Whether one of the target's GPUs may leave the op to the CPU for its size, which must then not be an int8 op.
bool mayOutgrowImages(const Node& node, const Target& target);
// Tells the user that the layer stays in floats for that reason.
void remarkOnOutgrownImages(const Node& layer, Graph& graph);

}  // namespace tomnn
