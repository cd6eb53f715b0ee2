// The user's own inputs, in NumPy's files.
#pragma once

#include <string>
#include <vector>

#include "ir/graph.hpp"
#include "vfs/file.hpp"

namespace tomnn::check {

// One for each input of the graph; null for those that the files do not have. An array is matched by its name in an
// .npz or the stem of its .npy, and else by order.
Constants readNumpyInputs(FileSystem& files, const std::vector<std::string>& paths, const Graph& graph);

// The tensor as that input takes it. Fails with Code::InvalidOption when it has another shape, or is of floats where
// integers are wanted. `origin` names its file.
ConstantPtr fittedToInput(const ConstantPtr& tensor, const Graph& graph, size_t input, const std::string& origin);

}  // namespace tomnn::check
