// layer(x)[:, i]  ->  layer(x[:, i])
// A classifier reads only its first token, and a generator only its last. Products with weights, norms and elementwise
// ops treat each token alone, so those after the last attention need compute no other.
#include <algorithm>

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The axis of which the node reads one position, counted from the end; 0 if it is no such node.
int64_t pickedAxis(const Node& node) {
  if (!isOneOf(node, {&op::Gather, &op::Slice})) return 0;
  const Type& x = node.operand(0)->type;
  const std::optional<Ints> first = isFloat(x.element) && x.hasRank() ? intsOf(node.operand(1)) : std::nullopt;
  if (!first || first->size() != 1 || x.rank() < 3) return 0;
  if (node.is(op::Gather))
    return node.operand(1)->type.rank() == 0 ? checkedAxis(node.get(attr::axis), x.rank()) - x.rank() : 0;
  const std::optional<Ints> end = intsOf(node.operand(2));
  if (!end || node.get(attr::steps)[0] != 1) return 0;
  const int64_t axis = checkedAxis(node.get(attr::axes)[0], x.rank());
  const bool isOne = node.result()->type.dim(axis) == 1 || (*first)[0] == -1 || (*first)[0] == (*end)[0] - 1;
  return isOne ? axis - x.rank() : 0;
}

bool picksTheSame(const Node& a, const Node& b) {
  if (a.op != b.op || a.operand(0) != b.operand(0) || pickedAxis(a) != pickedAxis(b)) return false;
  return intsOf(a.operand(1)) == intsOf(b.operand(1)) && intsOf(a.operands().back()) == intsOf(b.operands().back());
}

// How many of the node's first operands have the axis; none unless each position along it is computed alone.
size_t operandsAlong(const Node* node, int64_t axis) {
  const auto hasRank = [](const Value* x) { return x->type.hasRank(); };
  if (node == nullptr || node->isPinned || axis == -1 || !std::ranges::all_of(node->operands(), hasRank)) return 0;
  if (node->is(op::MatMul)) return node->operand(1)->constant() && node->operand(1)->type.rank() == 2 ? 1 : 0;
  if (node->is(op::LayerNorm)) return node->get(attr::normalizedAxes) < -axis ? 1 : 0;
  if (!node->op->has(kElementwise) || !node->result()->type.hasRank()) return 0;
  const Type& result = node->result()->type;
  const auto fits = [&](const Value* x) {
    const int64_t rank = x->type.rank();
    return rank < -axis || x->type.dim(rank + axis) == 1 ||
           x->type.dim(rank + axis) == result.dim(result.rank() + axis);
  };
  return result.rank() >= -axis && std::ranges::all_of(node->operands(), fits) ? node->operands().size() : 0;
}

bool followsProduct(const Value* x, int64_t axis) {
  constexpr size_t kAncestors = 32;
  std::vector<const Node*> seen{x->producer()};
  for (size_t i = 0; i < seen.size() && i < kAncestors; ++i) {
    const size_t count = operandsAlong(seen[i], axis);
    if (count > 0 && seen[i]->is(op::MatMul)) return true;
    for (size_t operand = 0; operand < count; ++operand) seen.push_back(seen[i]->operand(operand)->producer());
  }
  return false;
}

Value* pickedLike(const Node& pick, Value* x, int64_t fromEnd, Builder& build) {
  const int64_t axis = x->type.rank() + fromEnd;
  if (axis < 0) return x;
  if (x->type.dim(axis) == 1) return pick.is(op::Gather) ? build.squeeze(x, {axis}) : x;
  const int64_t first = toInts(*pick.operand(1)->constant())[0];
  if (pick.is(op::Slice)) return build.slice(x, axis, first, toInts(*pick.operand(2)->constant())[0]);
  return build.apply(op::Gather, {x, build.scalar(Element::I64, first)},
                     {{attr::axis, axis}, {attr::nonNegative, first >= 0}});
}

}  // namespace

bool hoistPicks(Node& node, Rewriter& rewriter) {
  const int64_t axis = pickedAxis(node);
  if (axis == 0) return false;
  Value* x = node.operand(0);
  Node* layer = x->producer();
  const auto isTwin = [&](const Use& use) {
    return use.node->parent() == layer->parent() && picksTheSame(node, *use.node);
  };
  if (x->type.dim(x->type.rank() + axis) == 1 || !followsProduct(x, axis) || !std::ranges::all_of(x->uses(), isTwin))
    return false;
  rewriter.at(*layer);
  Values operands = layer->operands();
  const size_t count = operandsAlong(layer, axis);
  for (size_t i = 0; i < count; ++i) operands[i] = pickedLike(node, operands[i], axis, rewriter);
  Value* result = rewriter.apply(*layer->op, operands, layer->attributes);
  for (const Use& use : std::vector(x->uses().begin(), x->uses().end())) rewriter.replace(*use.node, result);
  return true;
}

}  // namespace tomnn
