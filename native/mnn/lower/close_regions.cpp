// A body that uses values from outside  ->  one that takes them as arguments, with its own copy of each constant
// The runtime's subgraphs have no outer scope. A loop hands such a value on from one iteration to the next. Copies of
// a constant share its bytes in the file.
#include <unordered_map>
#include <unordered_set>

#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

void substitute(const Region& region, const std::unordered_map<const Value*, Value*>& inner) {
  for (Node* node = &region.front(); node != nullptr; node = node->next()) {
    for (size_t i = 0; i < node->operands().size(); ++i) {
      const auto found = inner.find(node->operand(i));
      if (found != inner.end()) node->setOperand(i, found->second);
    }
  }
}

// Returns the arguments that stand for `passed`.
Values close(Region& region, const Values& passed, Rewriter& rewriter) {
  std::unordered_map<const Value*, Value*> inner;
  Values arguments;
  for (const Value* value : passed) {
    arguments.push_back(inner[value] = region.addArgument(value->type, value->name));
    arguments.back()->layout = value->layout;
  }
  rewriter.at(region.front());
  for (const Node* node = &region.front(); node != nullptr; node = node->next()) {
    for (const Value* operand : node->operands()) {
      if (&operand->region() == &region || inner.contains(operand)) continue;
      inner[operand] = rewriter.constant(operand->constant());
      inner[operand]->layout = operand->layout;
    }
  }
  substitute(region, inner);
  return arguments;
}

// Results are found by name, so each needs a tensor of its own; and the iteration counter is one reused buffer.
void separateResults(const Region& region, Rewriter& rewriter) {
  rewriter.at(region.terminator());
  std::unordered_set<const Value*> seen;
  const bool isLoop = region.owner()->is(mnn_op::While);
  for (size_t i = 0; i < region.results().size(); ++i) {
    Value* result = region.results()[i];
    if (seen.insert(result).second && !(isLoop && result == region.arguments()[0])) continue;
    region.terminator().setOperand(i, rewriter.createTyped(mnn_op::Identity, {result}, {}, {result->type}).result());
  }
}

// The body gets (iteration, condition, carried..., passed...), and gives the passed values back before the stacked.
void closeLoop(Node& loop, const Values& passed, Rewriter& rewriter) {
  Region& body = *loop.regions()[0];
  const auto carried = static_cast<ptrdiff_t>(loop.operands().size()) - 2;
  body.insertArgument(1, loop.operand(1)->type);
  const Values arguments = close(body, passed, rewriter);
  Values results = body.results();
  results.insert(results.begin() + 1 + carried, arguments.begin(), arguments.end());
  body.terminator().setOperands(results);
  for (size_t i = 0; i < passed.size(); ++i) loop.insertResult(static_cast<size_t>(carried) + i, passed[i]->type);
}

}  // namespace

int64_t closeRegions(Rewriter& rewriter) {
  const std::vector<Node*> nodes = rewriter.nodes();
  int64_t closed = 0;
  // Backwards, so that inner bodies are closed first.
  for (size_t i = nodes.size(); i-- > 0;) {
    Node& node = *nodes[i];
    if (node.regions().empty()) continue;
    Values passed = capturedValues(node);
    std::erase_if(passed, [](const Value* value) { return value->constant() != nullptr; });
    if (node.is(mnn_op::While)) {
      closeLoop(node, passed, rewriter);
    } else {
      for (Region* expert : node.regions()) close(*expert, passed, rewriter);
    }
    for (Value* value : passed) node.addOperand(value);
    for (const Region* region : node.regions()) separateResults(*region, rewriter);
    ++closed;
  }
  return closed;
}

}  // namespace tomnn
