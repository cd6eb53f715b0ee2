// A lowered graph as the record of a Net.
#pragma once

#include "ir/graph.hpp"
#include "mnn/file/record.hpp"
#include "mnn/file/write/weight_storage.hpp"

namespace tomnn {

// A graph that was read from MNN's own format keeps the order of its tensors, and the fields that it does not model.
Record netOf(const Graph& graph, const Options& options, WeightStorage& storage);

}  // namespace tomnn
