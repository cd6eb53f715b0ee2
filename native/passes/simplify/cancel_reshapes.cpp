// unsqueeze(squeeze(x))  ->  x;  reshape(reshape(x, a), b)  ->  reshape(x, b)
// None of these moves an element, so only the last shape counts. A 0 in a target refers to the shape in between, so
// such a target is kept only where that dimension is also x's.

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool isReshape(const Node* node) {
  return node != nullptr && isOneOf(*node, {&op::Reshape, &op::Squeeze, &op::Unsqueeze});
}

bool targetAlsoFits(const Node& reshape, const Type& earlier) {
  if (reshape.get(attr::allowZero)) return true;
  const std::optional<Ints> target = intsOf(reshape.operand(1));
  if (!target) return false;
  const Type& between = reshape.operand(0)->type;
  for (int64_t axis = 0; axis < std::ssize(*target); ++axis) {
    if ((*target)[axis] != 0) continue;
    if (!earlier.hasRank() || !between.hasRank() || axis >= earlier.rank() || earlier.dim(axis) != between.dim(axis))
      return false;
  }
  return true;
}

}  // namespace

bool cancelReshapes(Node& node, Rewriter& rewriter) {
  if (!isReshape(&node) || !isReshape(node.operand(0)->producer())) return false;
  Value* x = node.operand(0)->producer()->operand(0);
  if (sameShape(x->type, node.result()->type)) return rewriter.replace(node, x);
  if (!node.is(op::Reshape) || !targetAlsoFits(node, x->type)) return false;
  return rewriter.replace(node, rewriter.apply(op::Reshape, {x, node.operand(1)}, node.attributes));
}

}  // namespace tomnn
