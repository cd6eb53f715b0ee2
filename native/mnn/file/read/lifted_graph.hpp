// A checked Net as a graph. Each op but an Input is a node with its record, and each value has its tensor's name. The
// subgraphs come first, as the regions of mnn.Subgraph nodes, since ops call them by name and may share them.
#pragma once

#include "ir/graph.hpp"

namespace tomnn::mnn_file {

// Of `graph.stored`. Returns whether passes may tidy it: not when the ops are out of order or overwrite tensors, when
// tensors have quantisation entries, nor a static or a trainable net. The nodes of such a subgraph are pinned.
bool lift(Graph& graph);

}  // namespace tomnn::mnn_file
