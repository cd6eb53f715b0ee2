// gather(x, i)  ->  gather(x, i mod size), and likewise for scatters
// The runtime takes no negative index. It also measures a ScatterNd's blocks rightly only when the indexes have as many
// leading axes as coordinates.

#include "ops/mnn/ops.hpp"
#include "passes/match.hpp"
#include "passes/passes.hpp"

namespace tomnn {
namespace {

bool wrapIndexes(Node& node, Rewriter& rewriter) {
  if (node.attributes.flag("nonNegative")) return false;
  node.attributes.set({"nonNegative", true});
  Value* x = node.operand(0);
  Value* indexes = node.operand(1);
  if (isNonNegative(indexes)) return false;
  Value* sizes = node.attributes.has("axis") ? rewriter.dim(x, node.attributes.integer("axis"))
                                             : rewriter.slice(rewriter.shapeOf(x), 0, 0, rewriter.dim(indexes, -1));
  rewriter.setOperand(node, 1,
                      rewriter.binary(op::FloorMod, rewriter.cast(indexes, Element::I64), rewriter.max(sizes, 1)));
  return true;
}

// The runtime's code for a plain store is -1.
Attributes reductionOf(const Node& node) {
  const std::string& reduction = node.attributes.text("reduction");
  if (reduction == "none") return {{"opType", -1}};
  return {{"opType", reduction == "add"   ? "ADD"
                     : reduction == "mul" ? "MUL"
                     : reduction == "min" ? "MINIMUM"
                                          : "MAXIMUM"}};
}

Value* scatterBlocks(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  const int64_t depth = Type{Element::I64, Dims{node.operand(1)->type.dim(-1)}}.staticDims()[0];
  Ints leading(static_cast<size_t>(depth), 1);
  leading[0] = -1;
  Value* indexes = build.reshape(node.operand(1), {build.ints(leading), depth});
  Value* updates = build.reshape(node.operand(2), {build.ints(leading), build.slice(build.shapeOf(x), 0, depth, kEnd)});
  return build
      .createTyped(mnn_op::ScatterNd, {indexes, updates, build.shapeOf(x), x}, reductionOf(node), {node.result()->type})
      .result();
}

}  // namespace

bool lowerIndexing(Node& node, Rewriter& rewriter) {
  if (!isOneOf(node, {&op::Gather, &op::GatherElements, &op::GatherND, &op::ScatterND, &op::ScatterElements}))
    return false;
  const bool isWrapped = wrapIndexes(node, rewriter);
  if (node.is(op::ScatterND)) return rewriter.replace(node, scatterBlocks(node, rewriter));
  if (!node.is(op::ScatterElements)) return isWrapped;
  Values operands = node.operands();
  operands.push_back(rewriter.scalar(Element::I32, node.attributes.integer("axis")));
  return rewriter.replace(
      node, rewriter.createTyped(mnn_op::ScatterElements, operands, reductionOf(node), {node.result()->type}).result());
}

}  // namespace tomnn
