// The option `transformerFuseC4`, for the models that MNN-LLM's exporter assembles in the JSON form.
#pragma once

#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn {

// For a graph that was read from MNN's own format, if it has a RoPE op with a plain query, which the runtime refuses.
// The nodes that it makes needless stay, unread.
void packRows(Graph& graph, const Options& options);

}  // namespace tomnn
