// if (c) a else b  ->  a loop that runs a once if c holds, and a second that runs b once unless the first ran
// A session copies an input from another backend only when its tensor has a new address, or when the Module has cleared
// it after a run. That reaches a loop's body but not a branch, which in fp16 or on a GPU then computes on the values of
// an earlier run.
#include <algorithm>
#include <unordered_map>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool hasOpenInputs(const Graph& graph) {
  return std::ranges::any_of(graph.main().arguments(), [](const Value* input) { return !input->type.isStatic(); });
}

// Vulkan has no Cast, so the branches get these from the CPU and make images of their own.
void readThroughCasts(const Node& choice, Rewriter& rewriter) {
  std::unordered_map<const Value*, Value*> copies;
  for (Value* value : capturedValues(choice)) {
    const bool isInput = value->producer() == nullptr && &value->region() == &rewriter.graph().main();
    if (isInput || !isFloat(value->type.element) || value->constant() || value->producedBy(mnn_op::Cast)) continue;
    copies[value] = rewriter.createTyped(mnn_op::Cast, {value}, {{"dstT", "DT_FLOAT"}}, {value->type}).result();
  }
  for (const Region* branch : choice.regions()) {
    for (Node* node : allNodes(*branch)) {
      for (size_t i = 0; i < node->operands().size(); ++i) {
        if (const auto found = copies.find(node->operand(i)); found != copies.end()) node->setOperand(i, found->second);
      }
    }
  }
}

// Takes the branch's nodes. The results are `earlier` if it does not run. One that the branch lacks becomes 0 if it
// does.
Node& runOnceIf(Value* condition, const Region& branch, const Values& earlier, const Types& types, Rewriter& rewriter) {
  Values operands{rewriter.scalar(Element::I32, 1), condition};
  operands.insert(operands.end(), earlier.begin(), earlier.end());
  Node& loop = rewriter.createTyped(mnn_op::While, operands, {}, types);
  Region& body = rewriter.graph().createRegion();
  loop.addRegion(body);
  body.addArgument(operands[0]->type);
  for (const Value* value : earlier) body.addArgument(value->type);
  for (Node& node : branch) node.moveBefore(body.terminator());

  Node& anchor = rewriter.anchor();
  rewriter.insertBefore(body.terminator());
  Values results{rewriter.scalar(Element::I32, 0)};
  results.insert(results.end(), branch.results().begin(), branch.results().end());
  if (results.size() <= earlier.size()) results.push_back(rewriter.scalar(Element::I32, 0));
  body.terminator().setOperands(results);
  rewriter.insertBefore(anchor);
  return loop;
}

}  // namespace

bool lowerBranches(Node& node, Rewriter& rewriter) {
  if (!node.is(mnn_op::If) || node.regions().empty()) return false;
  if (targetOf(rewriter.options()).suffers(fault::kStaleImages) && hasOpenInputs(rewriter.graph()))
    readThroughCasts(node, rewriter);
  Values unset;
  Types types;
  Types typesSoFar;
  for (const Value* result : node.results()) {
    unset.push_back(rewriter.scalar(result->type.element, 0));
    types.push_back(result->type);
    typesSoFar.push_back(unite(unset.back()->type, result->type));
  }
  // The first loop also carries the second's condition, which spares a session to negate its own.
  unset.push_back(rewriter.scalar(Element::I32, 1));
  typesSoFar.push_back(unset.back()->type);
  Values soFar = runOnceIf(node.operand(0), *node.regions()[0], unset, typesSoFar, rewriter).results();
  Value* isPending = soFar.back();
  soFar.pop_back();
  return rewriter.replace(node, runOnceIf(isPending, *node.regions()[1], soFar, types, rewriter).results());
}

}  // namespace tomnn
