#pragma once

#include <string_view>

#include "ir/graph.hpp"

namespace tomnn {

// Checks dominance, use lists, region signatures and types. Fails with Code::Internal, naming `culprit` as what broke
// the graph. `checkOther` is given the nodes whose ops have no `infer`.
void verify(const Graph& graph, std::string_view culprit, void (*checkOther)(const Node&) = nullptr);

}  // namespace tomnn
