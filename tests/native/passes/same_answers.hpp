// Holds a graph, at any stage of lowering, against the neutral one that it was made from.
#pragma once

#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn::test {

// All the phases.
void runPipeline(Graph& graph, const Options& options);

// A `result` with ops of the runtime is lowered to the end, written, and evaluated as a file. `hasLayouts` says that
// AddTensorFormatConverter has seen it.
void expectSameAnswers(Graph& result, const Graph& source, const Options& options, bool hasLayouts);

}  // namespace tomnn::test
