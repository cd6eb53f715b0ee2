// identity(x)  ->  x
// Values never change, so a copy is the value. Outputs get back the copies that they need when they are named.

#include "passes/rewriter.hpp"

namespace tomnn {

bool removeCopy(Node& node, Rewriter& rewriter) {
  return node.is(op::Identity) && rewriter.replace(node, node.operand(0));
}

}  // namespace tomnn
