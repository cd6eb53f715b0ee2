// For importers that cut a model while they build all of it.
#pragma once

#include <functional>

#include "ir/graph.hpp"

namespace tomnn {

// Erases what leads to no output, and then the inputs that nothing reads and that `mayGo` allows, by their index.
void dropUnreadInputs(Graph& graph, const std::function<bool(size_t)>& mayGo);

}  // namespace tomnn
