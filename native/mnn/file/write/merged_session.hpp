// The form of a model that MNN's Express optimiser once wrote: the Input ops, and one Extra op that holds all others.
#pragma once

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"
#include "options.generated.hpp"

namespace tomnn {

// Nothing is renumbered: the ops inside share the net's tensors and subgraphs.
void mergeIntoSession(Record& net, const Graph& graph, const Options& options);

Diagnostic mergedSessionWarning();

}  // namespace tomnn
