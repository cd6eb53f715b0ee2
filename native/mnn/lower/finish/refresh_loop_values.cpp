// A loop carries its own counter, and whatever passes between the sessions of its body.
// A session copies an input from another backend only when its tensor has another address than the last one had. The
// runtime's counter keeps its address, and a tensor that is freed after one iteration often gets it again in the next.
// A carried value outlives its iteration, so the next one lies elsewhere. An inner loop may be skipped, so the outer
// one holds on to what its sessions read last.
#include <algorithm>

#include "mnn/lower/analysis/module_api.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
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

// The loop whose body this one is in, if that may run again before the Module clears its sessions.
Node* repeatingLoopAround(const Node& loop) {
  Node* around = loop.parent()->owner();
  for (const Node* outer = around; outer != nullptr && outer->is(mnn_op::While); outer = outer->parent()->owner()) {
    if (!isFilledWith(outer->operand(0), 1)) return around;
  }
  return nullptr;
}

// Keeps a value of the body alive until the body has run again.
void hold(Node& loop, Value* value, Rewriter& rewriter) {
  rewriter.at(loop);
  carry(loop, rewriter.scalar(value->type.element, 0), value);
  for (Node* inner = &loop; Node* outer = repeatingLoopAround(*inner); inner = outer) {
    const size_t last = inner->operands().size() - 1;
    rewriter.at(*outer);
    inner->setOperand(last, carry(*outer, rewriter.scalar(value->type.element, 0), inner->result(last - 2)));
  }
}

bool isRead(const Value* value) {
  return std::ranges::any_of(value->uses(), [](const Use& use) { return !use.node->is(op::Return); });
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
  // All are found first, since holding one adds arguments that an inner loop reads.
  std::vector<std::pair<Node*, Value*>> held;
  int64_t counters = 0;
  for (Node* loop : std::vector(rewriter.nodes())) {
    if (!loop->is(mnn_op::While) || loop->regions().empty()) continue;
    const bool isInner = repeatingLoopAround(*loop) != nullptr;
    if (!isInner && isFilledWith(loop->operand(0), 1)) continue;
    counters += carryCounter(*loop, rewriter) ? 1 : 0;
    const Region& body = *loop->regions()[0];
    for (Value* value : valuesBetweenSessions(body)) {
      if (isInner || std::ranges::count(body.results(), value) == 0) held.emplace_back(loop, value);
    }
    for (Value* argument : body.arguments()) {
      if (isInner && isRead(argument)) held.emplace_back(loop, argument);
    }
  }
  for (const auto& [loop, value] : held) hold(*loop, value, rewriter);
  return counters + std::ssize(held);
}

}  // namespace tomnn
