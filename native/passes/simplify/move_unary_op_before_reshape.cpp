// relu(reshape(x))  ->  reshape(relu(x));  squeeze(a) + squeeze(b)  ->  squeeze(a + b)
// An elementwise op does not care about the shape. In front of the reshape it can fuse with x's producer, and the
// reshape can meet its inverse.
#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The one operand that is not a scalar constant; null when there are several.
Value* onlyVariable(const Node& node) {
  Value* found = nullptr;
  for (Value* operand : node.operands()) {
    if (operand == found || (operand->constant() && operand->type.rank() == 0)) continue;
    if (found != nullptr) return nullptr;
    found = operand;
  }
  return found;
}

Value* movedBeforeReshape(const Node& node, Builder& build) {
  Value* x = onlyVariable(node);
  const Node* reshape = x != nullptr ? soleProducer(x, op::Reshape, node) : nullptr;
  if (reshape == nullptr) return nullptr;
  Values operands = node.operands();
  std::ranges::replace(operands, x, reshape->operand(0));
  return build.apply(op::Reshape, {build.apply(*node.op, operands, node.attributes), reshape->operand(1)},
                     reshape->attributes);
}

// Every operand must be constant, or squeezed in the same way.
Value* movedBeforeSqueeze(const Node& node, Builder& build) {
  const auto found = std::ranges::find_if(
      node.operands(), [&](const Value* operand) { return soleProducer(operand, op::Squeeze, node); });
  if (found == node.operands().end() || !node.result()->type.hasRank()) return nullptr;
  const Attributes& axes = (*found)->producer()->attributes;
  const int64_t rank = node.result()->type.rank();
  Values operands;
  for (Value* operand : node.operands()) {
    const Node* squeeze = operand->producedBy(op::Squeeze);
    if (squeeze != nullptr && squeeze->attributes == axes && operand->type.rank() == rank) {
      operands.push_back(squeeze->operand(0));
    } else if (const ConstantPtr constant = operand->constant()) {
      Ints dims = constant->dims();
      dims.insert(dims.begin(), static_cast<size_t>(rank) - dims.size(), 1);
      operands.push_back(constant->dims().empty()
                             ? operand
                             : build.apply(op::Unsqueeze, {build.constant(recipe::reshaped(constant, dims))}, axes));
    } else {
      return nullptr;
    }
  }
  if ((*found)->type.rank() != rank) return nullptr;
  return build.apply(op::Squeeze, {build.apply(*node.op, operands, node.attributes)}, axes);
}

}  // namespace

bool moveUnaryOpBeforeReshape(Node& node, Rewriter& rewriter) {
  if (!node.op->has(kElementwise) || !isFloat(node.result()->type.element)) return false;
  Value* moved = movedBeforeSqueeze(node, rewriter);
  if (moved == nullptr) moved = movedBeforeReshape(node, rewriter);
  return moved != nullptr && rewriter.replace(node, moved);
}

}  // namespace tomnn
