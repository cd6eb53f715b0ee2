// Where a graph shows that floats can be huge, infinite or NaN. What a layer with weights or a normalisation gives is
// taken to be none of these, so the body of an ordinary network is not marked.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace tomnn {

// Why a value may be huge or infinite.
enum class Extreme : uint8_t {
  No,
  Fed,    // It comes from an input as the app gave it.
  Shown,  // It comes from a mask or a logarithm, or the graph tests for it.
};

struct Extremes {
  Extreme below = Extreme::No;
  Extreme above = Extreme::No;
  bool nan = false;

  bool operator==(const Extremes&) const = default;
};

// By value id. `nodes` are all of the graph's, as allNodes lists them.
std::vector<Extremes> findExtremes(const Graph& graph, std::span<Node* const> nodes);

// The value that a node tests for being NaN or infinite; else null.
Value* testedBy(const Node& node);

// Whether it is the test by which PyTorch's attention replaces the NaNs of a row that is all masked by zeros. The
// runtime's Softmax gives those in float32 anyway, so it does not count as a test for NaN.
bool zeroesMaskedRows(const Node& test);

}  // namespace tomnn
