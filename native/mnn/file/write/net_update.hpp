// Carries what the passes did to a graph that was read from a .mnn file back into that file's records.
#pragma once

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"

namespace tomnn {

// A node's first origin is its op's place in the main list, and a value has its tensor's name.
void updateNet(Record& root, const Graph& graph);

}  // namespace tomnn
