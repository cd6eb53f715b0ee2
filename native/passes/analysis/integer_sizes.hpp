// How large the integers of a graph get, for arithmetic that the source does in more than the runtime's 32 bits.
#pragma once

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn {

inline constexpr double kLargestInt32 = 0x1p31 - 1;

struct Magnitude {
  // For the largest inputs that an app can be expected to feed.
  double most = 0;
  // For everyday ones, such as token ids. Only the graph's constants take this past 32 bits.
  double everyday = 0;
};

// By value id. `nodes` are all of the graph's, as allNodes lists them.
std::vector<Magnitude> findMagnitudes(const Graph& graph, std::span<Node* const> nodes);

}  // namespace tomnn
