// A refused node still has a place in the graph, so that import can go on and the graph view can show where it is.
#pragma once

#include <string_view>

#include "ops/builder.hpp"

namespace tomnn {

// A result of the current source node, which could not be built. Reads that are null or out of reach are left out.
Value* standIn(Builder& build, Values reads, Type type, std::string_view name);

// For a model whose refused nodes turned out not to matter.
void eraseStandIns(Graph& graph);

}  // namespace tomnn
