// A loop carries its own counter, and whatever passes between the sessions of its body.
// A session copies an input from another backend only when its tensor has another address than the last one had. The
// runtime's counter keeps its address, and a tensor that is freed after one iteration often gets it again in the next.
// A carried value outlives its iteration, so the next one lies elsewhere.
#include <algorithm>

#include "mnn/lower/analysis/module_api.hpp"
#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// The body's arguments are the iteration, the condition and the carried values.
Value* carry(Node& loop, Value* first, Value* next) {
  Region& body = *loop.regions()[0];
  const size_t place = loop.operands().size() - 2;
  const Type type = unite(first->type, next->type);
  loop.addOperand(first);
  loop.insertResult(place, type);
  Values results = body.results();
  results.insert(results.begin() + static_cast<ptrdiff_t>(place) + 1, next);
  body.terminator().setOperands(results);
  return body.addArgument(type);
}

bool carryCounter(Node& loop, Rewriter& rewriter) {
  Region& body = *loop.regions()[0];
  Value* counter = body.arguments()[0];
  if (counter->uses().empty()) return false;
  rewriter.at(body.terminator());
  const Values terms{counter, rewriter.scalar(Element::I32, 1)};
  Value* next =
      rewriter.createTyped(mnn_op::BinaryOp, terms, {{"opType", "ADD"}, {"T", "DT_INT32"}}, {counter->type}).result();
  rewriter.at(loop);
  counter->replaceUsesWith(carry(loop, rewriter.scalar(Element::I32, 0), next));
  return true;
}

}  // namespace

int64_t refreshLoopValues(Rewriter& rewriter) {
  int64_t carried = 0;
  for (Node* loop : std::vector(rewriter.nodes())) {
    if (!loop->is(mnn_op::While) || loop->regions().empty()) continue;
    carried += carryCounter(*loop, rewriter) ? 1 : 0;
    const Region& body = *loop->regions()[0];
    rewriter.at(*loop);
    for (Value* value : valuesBetweenSessions(body)) {
      if (std::ranges::count(body.results(), value) > 0) continue;
      carry(*loop, rewriter.scalar(value->type.element, 0), value);
      ++carried;
    }
  }
  return carried;
}

}  // namespace tomnn
