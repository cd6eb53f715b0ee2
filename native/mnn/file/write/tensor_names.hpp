// A name for every value that no other in the file has. The runtime finds tensors by name, and an If matches one list
// of names against both of its branches.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn {

// By Value::id. Inputs and outputs keep their names first, then the other values in order; the rest get a number.
std::vector<std::string> uniqueTensorNames(const Graph& graph);

}  // namespace tomnn
