#pragma once

#include "ir/graph.hpp"

namespace tomnn {

// Infers the shapes of a neutral graph again, with the sizes that apps resize left open, and returns the first node
// that forces one of them to a number. Null when there is none.
const Node* firstFixingASize(const Graph& graph);

}  // namespace tomnn
