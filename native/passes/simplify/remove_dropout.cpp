// dropout(x)  ->  x
// Dropout does nothing at inference. A file for training keeps it.

#include "passes/rewriter.hpp"

namespace tomnn {

bool removeDropout(Node& node, Rewriter& rewriter) {
  return node.is(op::Dropout) && !rewriter.options().forTraining && rewriter.replace(node, node.operand(0));
}

}  // namespace tomnn
