// The main op list of a checked Net, as a graph. Graph::sources has one entry for each op, so a node's first origin is
// its place in the list.
#pragma once

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"

namespace tomnn::mnn_file {

// Returns whether the graph says all that a pass must know. It does not when the ops are out of order or overwrite
// tensors, when tensors have quantisation entries, and for a static or a trainable net.
bool importMainGraph(const Record& root, Graph& graph);

}  // namespace tomnn::mnn_file
