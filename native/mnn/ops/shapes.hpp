// The shape rules that the rows name, and their two uses. A rule gives the shape of an op's first result.
#pragma once

#include "ir/graph.hpp"

namespace tomnn {

namespace shape_rule {

// Empty when it is unknown. Fails with Code::InvalidGraph when the operands do not fit.
using Shape = std::optional<Dims>;
using Rule = Shape(const Node& node);
Rule same, broadcasted, converted, convolved, pooled, reshaped, permuted, squeezed, joined, reduced, gathered,
    multiplied;

}  // namespace shape_rule

// For the verifier: fails when the node's type is not what its rule says.
void checkShapeRule(const Node& node);
// For a graph that was read from MNN's own format, which states only the shapes of inputs and constants. It gets a
// warning where operands do not fit: an app may still run it at other sizes.
void inferShapes(Graph& graph);

}  // namespace tomnn
