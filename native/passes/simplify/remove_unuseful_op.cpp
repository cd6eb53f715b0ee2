// x * 1, x + 0, a reshape to the same shape, a slice of everything, ...  ->  x
// Each is valid only where the result is known to have x's shape, since a constant can also broadcast x.
#include <algorithm>

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The operand that the node hands on unchanged, if the shapes agree.
Value* passedThrough(const Node& node) {
  Value* first = node.operands().empty() ? nullptr : node.operand(0);
  if (isOneOf(node, {&op::Reshape, &op::Expand, &op::Tile})) return first;
  if (node.is(op::Slice))
    return std::ranges::all_of(node.get(attr::steps), [](int64_t step) { return step > 0; }) ? first : nullptr;
  if (node.is(op::Pad)) return isFilledWith(node.operand(1), 0) ? first : nullptr;
  if (node.is(op::Transpose)) return std::ranges::is_sorted(node.get(attr::perm)) ? first : nullptr;
  if (node.is(op::Select)) {
    return isFilledWith(first, 1) ? node.operand(1) : isFilledWith(first, 0) ? node.operand(2) : nullptr;
  }
  if (node.is(op::Not) && first->producedBy(op::Not) != nullptr) return first->producer()->operand(0);
  const bool ofZero = isOneOf(node, {&op::Add, &op::Sub, &op::Or});
  if (!ofZero && !isOneOf(node, {&op::Mul, &op::Div, &op::Pow, &op::And})) return nullptr;
  if (isFilledWith(node.operand(1), ofZero ? 0 : 1)) return first;
  return node.op->has(kCommutative) && isFilledWith(first, ofZero ? 0 : 1) ? node.operand(1) : nullptr;
}

bool dropEmptyParts(Node& concat, Rewriter& rewriter) {
  const int64_t axis = concat.get(attr::axis);
  Values parts = concat.operands();
  std::erase_if(parts, [&](const Value* part) { return part->type.hasRank() && part->type.dim(axis) == 0; });
  if (parts.empty() || (parts.size() > 1 && parts.size() == concat.operands().size())) return false;
  return rewriter.replace(concat, rewriter.concat(parts, axis));
}

}  // namespace

bool removeUnusefulOp(Node& node, Rewriter& rewriter) {
  if (node.is(op::Concat)) return dropEmptyParts(node, rewriter);
  Value* x = passedThrough(node);
  return x != nullptr && sameShape(x->type, node.result()->type) && rewriter.replace(node, x);
}

}  // namespace tomnn
