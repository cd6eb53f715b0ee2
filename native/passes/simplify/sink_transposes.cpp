// transpose(transpose(x))  ->  one transpose, or x;  transpose(a) + transpose(b)  ->  transpose(a + b)
// A transpose moves down through ops that can do their work on any order of axes, until it meets another. It moves
// only when that leaves no more transposes than there were.
#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Ints inverse(const Ints& perm) {
  Ints result(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) result[perm[i]] = static_cast<int64_t>(i);
  return result;
}

Ints lookedUp(const Ints& table, const Ints& indexes) {
  Ints result;
  for (const int64_t index : indexes) result.push_back(table[checkedAxis(index, std::ssize(table))]);
  return result;
}

// What gives the operand when it is transposed by `perm`, where that takes no new op; else null.
Value* untransposed(Value* operand, const Ints& perm, Builder& build) {
  if (const Node* transpose = operand->producedBy(op::Transpose)) {
    return transpose->get(attr::perm) == perm ? transpose->operand(0) : nullptr;
  }
  const ConstantPtr constant = operand->constant();
  if (!constant || constant->dims().size() > perm.size()) return nullptr;
  if (constant->dims().empty()) return operand;
  Ints dims = constant->dims();
  dims.insert(dims.begin(), perm.size() - dims.size(), 1);
  return build.constant(recipe::transposed(recipe::reshaped(constant, dims), inverse(perm)));
}

// The order of the axes that are left when `removed` ones of the transposed value go.
Ints orderWithout(const Ints& perm, const Ints& removed) {
  const Ints gone = lookedUp(perm, removed);
  Ints order;
  for (const int64_t axis : perm) {
    if (std::ranges::count(gone, axis) == 0)
      order.push_back(axis - std::ranges::count_if(gone, [&](int64_t other) { return other < axis; }));
  }
  return order;
}

Value* sunk(const Node& node, const Ints& perm, Builder& build) {
  const bool reduces =
      isOneOf(node, {&op::ReduceSum, &op::ReduceMean, &op::ReduceMin, &op::ReduceMax, &op::ReduceProd});
  const bool takesAll = node.op->has(kElementwise) || node.is(op::Concat);
  const bool hasOneScale = isOneOf(node, {&op::Quantize, &op::Dequantize}) && node.operand(1)->type.count() == 1;
  if (!takesAll && !reduces && !hasOneScale && !isOneOf(node, {&op::Slice, &op::Pad})) return nullptr;
  Values operands = node.operands();
  for (size_t i = 0; i < (takesAll ? operands.size() : 1); ++i) {
    operands[i] = untransposed(operands[i], perm, build);
    if (operands[i] == nullptr) return nullptr;
  }
  Attributes attributes = node.attributes;
  if (attributes.has(attr::axis)) attributes.set({attr::axis, lookedUp(perm, {attributes.get(attr::axis)})[0]});
  if (attributes.has(attr::axes)) attributes.set({attr::axes, lookedUp(perm, attributes.get(attr::axes))});
  if (node.is(op::Pad)) {
    const std::optional<Ints> pads = intsOf(operands[1]);
    if (!pads) return nullptr;
    Ints order = inverse(perm);
    for (const int64_t axis : inverse(perm)) order.push_back(axis + std::ssize(perm));
    operands[1] = build.ints(lookedUp(*pads, order));
  }
  const bool dropsAxes = reduces && !attributes.get(attr::keepDims);
  return build.transpose(build.apply(*node.op, operands, attributes),
                         dropsAxes ? orderWithout(perm, node.get(attr::axes)) : perm);
}

}  // namespace

bool sinkTransposes(Node& node, Rewriter& rewriter) {
  if (node.is(op::Transpose)) {
    const Node* first = node.operand(0)->producedBy(op::Transpose);
    if (first == nullptr) return false;
    return rewriter.replace(
        node, rewriter.transpose(first->operand(0), lookedUp(first->get(attr::perm), node.get(attr::perm))));
  }
  if (node.results().size() != 1 || !node.result()->type.hasRank()) return false;
  for (const Value* operand : node.operands()) {
    const Node* transpose = soleProducer(operand, op::Transpose, node);
    if (transpose == nullptr) continue;
    Value* replacement = sunk(node, transpose->get(attr::perm), rewriter);
    return replacement != nullptr && rewriter.replace(node, replacement);
  }
  return false;
}

}  // namespace tomnn
