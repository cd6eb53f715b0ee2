// loop(n, c, x) with stacked results  ->  if (c and n > 0) loop(n, c, x) else x and empty tensors
// The runtime crashes on a stacked result of a loop that did not run.

#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Values resultsWithoutIterations(const Node& loop, Builder& build) {
  Values results(loop.operands().begin() + 2, loop.operands().end());
  while (results.size() < loop.results().size()) {
    const Type& type = loop.result(results.size())->type;
    Ints dims{0};
    for (int64_t axis = 1; type.hasRank() && axis < type.rank(); ++axis)
      dims.push_back(type.dim(axis).isStatic() ? type.dim(axis).value() : 0);
    results.push_back(build.constant(std::make_shared<Tensor>(type.element, dims)));
  }
  return results;
}

void guard(Node& loop, Value* runs, Rewriter& rewriter) {
  Types types;
  for (const Value* result : loop.results()) types.push_back(unite(result->type, result->type));
  for (size_t i = loop.operands().size() - 2; i < types.size(); ++i) {
    if (types[i].shape) types[i].shape->front() = Dim::unknown();
  }
  Node& branch = rewriter.createTyped(op::If, {runs}, {}, types);
  for (size_t i = 0; i < types.size(); ++i) {
    branch.result(i)->name = std::exchange(loop.result(i)->name, {});
    loop.result(i)->replaceUsesWith(branch.result(i));
  }
  Region& taken = rewriter.graph().createRegion();
  Region& skipped = rewriter.graph().createRegion();
  branch.addRegion(taken);
  branch.addRegion(skipped);
  loop.moveBefore(taken.terminator());
  taken.terminator().setOperands(loop.results());
  rewriter.insertBefore(skipped.terminator());
  skipped.terminator().setOperands(resultsWithoutIterations(loop, rewriter));
}

}  // namespace

int64_t guardEmptyLoops(Rewriter& rewriter) {
  int64_t guarded = 0;
  for (Node* loop : std::vector(rewriter.nodes())) {
    if (!loop->is(op::Loop) || loop->results().size() + 2 == loop->operands().size()) continue;
    rewriter.at(*loop);
    Value* runs = rewriter.binary(op::And, rewriter.greater(loop->operand(0), 0), loop->operand(1));
    if (isFilledWith(runs, 1)) continue;
    guard(*loop, runs, rewriter);
    ++guarded;
  }
  return guarded;
}

}  // namespace tomnn
