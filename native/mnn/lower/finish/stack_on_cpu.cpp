// a value that a loop stacks  ->  a copy of it by an op that only the CPU has
// For floats that is a band as wide as the matrix, and for integers a bitwise or.
#include "mnn/lower/runtime_ops.hpp"
#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Value* withAxesOfOne(const OpDef& op, Value* x, const Ints& axes, const Type& type, Builder& build) {
  return build.createTyped(op, {x}, {{"squeezeDims", axes}}, {type}).result();
}

Type withTwoAxesAt(Type type, ptrdiff_t place) {
  if (type.shape) type.shape->insert(type.shape->begin() + place, 2, 1);
  return type;
}

void stackThroughCopy(Node& loop, size_t index, Rewriter& rewriter) {
  Node& end = loop.regions()[0]->terminator();
  Value* x = end.operand(index + 1);
  rewriter.at(end);
  rewriter.origins = loop.origins;
  if (!isFloat(x->type.element)) {
    const Attributes attributes{{"opType", "BITWISE_OR"}, {"T", "DT_INT32"}};
    return end.setOperand(index + 1,
                          applyAlike(mnn_op::BinaryOp, {x, rewriter.scalar(Element::I32, 0)}, attributes, rewriter));
  }
  const bool isMatrix = x->type.hasRank() && x->type.rank() >= 2;
  if (!isMatrix) x = withAxesOfOne(mnn_op::Unsqueeze, x, {0, 1}, withTwoAxesAt(x->type, 0), rewriter);
  Value* whole = rewriter.scalar(Element::I32, -1);
  end.setOperand(index + 1, applyAlike(mnn_op::MatrixBandPart, {x, whole, whole}, {}, rewriter));
  if (isMatrix) return;
  Value* stacked = loop.result(index);
  const std::vector<Use> readers(stacked->uses().begin(), stacked->uses().end());
  rewriter.at(*loop.next());
  Value* plain = withAxesOfOne(mnn_op::Squeeze, stacked, {1, 2}, stacked->type, rewriter);
  stacked->type = withTwoAxesAt(stacked->type, 1);
  plain->name = std::exchange(stacked->name, {});
  for (const Use& use : readers) use.node->setOperand(use.index, plain);
}

}  // namespace

int64_t stackOnCpu(Rewriter& rewriter) {
  if (!targetOf(rewriter.options()).suffers(fault::kStacking)) return 0;
  int64_t copied = 0;
  for (Node* loop : std::vector(rewriter.nodes())) {
    if (!loop->is(mnn_op::While) || loop->regions().empty()) continue;
    for (size_t i = loop->operands().size() - 2; i < loop->results().size(); ++i, ++copied)
      stackThroughCopy(*loop, i, rewriter);
  }
  return copied;
}

}  // namespace tomnn
