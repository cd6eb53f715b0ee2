// cumSum(x)  ->  cumSum(x with two more elements), without those, where the axis of floats may have a size of 2
// The runtime makes it a loop, and Vulkan takes a loop of one step for a plain sum, which loses the first element.
#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

int64_t lengthenCumSums(Rewriter& rewriter) {
  if (!targetOf(rewriter.options()).suffers(fault::kCumSumOfTwo)) return 0;
  int64_t lengthened = 0;
  for (Node* node : std::vector(rewriter.nodes())) {
    if (!node->is(op::CumSum) || !isFloat(node->result()->type.element)) continue;
    Value* x = node->operand(0);
    const int64_t axis = node->get(attr::axis);
    if (x->type.hasRank() && x->type.dim(axis).isStatic() && x->type.dim(axis) != 2) continue;
    rewriter.at(*node);
    Value* first = rewriter.slice(x, axis, 0, 1);
    Value* sums = rewriter.apply(op::CumSum, {rewriter.concat({x, first, first}, axis)}, node->attributes);
    lengthened += rewriter.replace(*node, rewriter.slice(sums, axis, 0, -2));
  }
  return lengthened;
}

}  // namespace tomnn
