// Applying an op's rules to a node.
#pragma once

#include <vector>

#include "ir/graph.hpp"

namespace tomnn {

// A Call that owns its lists.
class BoundCall {
 public:
  // With what the graph knows of the operands.
  explicit BoundCall(const Node& node);
  // With these values for them.
  BoundCall(const Node& node, Constants operands);
  Call call() const { return {node_, node_.attributes, pointers_, constants_}; }

 private:
  const Node& node_;
  Constants constants_;
  Types owned_;
  std::vector<const Type*> pointers_;
};

// Fails with Code::InvalidGraph unless the op takes as many operands as the node has.
void checkArity(const Node& node);
// Fails with Code::Internal when the neutral op has no attribute of that name.
const AttributeDef& declarationOf(const OpDef& op, std::string_view attribute);

// What the node's rule gives for its operands as they are now. Checks their number, and the attributes, first.
Types inferTypes(const Node& node);

}  // namespace tomnn
