// if (true) a else b  ->  a
// A result that nothing reads is no longer computed, and a carried value that the body hands back unchanged becomes a
// plain use of the outer value, so that a weight passed that way folds like any other.

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

void removeOperand(Node& node, size_t index, Rewriter& rewriter) {
  Values operands = node.operands();
  Node* producer = operands[index]->producer();
  operands.erase(operands.begin() + static_cast<ptrdiff_t>(index));
  node.setOperands(operands);
  rewriter.eraseIfUnused(producer);
}

bool simplifyIf(Node& node, Rewriter& rewriter) {
  if (const std::optional<float> condition = numberOf(node.operand(0))) {
    Region& taken = *node.regions()[*condition != 0 ? 0 : 1];
    for (Node& inner : taken) inner.moveBefore(node);
    return rewriter.replace(node, Values(taken.results()));
  }
  bool isChanged = false;
  for (size_t i = node.results().size(); i-- > 0;) {
    Value* first = node.regions()[0]->results()[i];
    if (first == node.regions()[1]->results()[i]) node.result(i)->replaceUsesWith(first);
    if (!node.result(i)->uses().empty()) continue;
    node.removeResult(i);
    for (const Region* branch : node.regions()) removeOperand(branch->terminator(), i, rewriter);
    isChanged = true;
  }
  return isChanged;
}

bool simplifyLoop(Node& node, Rewriter& rewriter) {
  Region& body = *node.regions()[0];
  bool isChanged = false;
  for (size_t i = node.results().size(); i-- > 0;) {
    const bool isCarried = i + 2 < node.operands().size();
    Value* argument = isCarried ? body.arguments()[i + 1] : nullptr;
    if (isCarried && body.results()[i + 1] == argument) {
      argument->replaceUsesWith(node.operand(i + 2));
      node.result(i)->replaceUsesWith(node.operand(i + 2));
    }
    if (!node.result(i)->uses().empty() || (isCarried && !argument->uses().empty())) continue;
    node.removeResult(i);
    removeOperand(body.terminator(), i + 1, rewriter);
    if (isCarried) {
      body.removeArgument(i + 1);
      removeOperand(node, i + 2, rewriter);
    }
    isChanged = true;
  }
  return isChanged;
}

}  // namespace

bool simplifyControlFlow(Node& node, Rewriter& rewriter) {
  if (!(node.is(op::If) && simplifyIf(node, rewriter)) && !(node.is(op::Loop) && simplifyLoop(node, rewriter)))
    return false;
  rewriter.eraseIfUnused(&node);
  return rewriter.changed(node);
}

}  // namespace tomnn
