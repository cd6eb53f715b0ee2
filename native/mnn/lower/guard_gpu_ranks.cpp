// A runtime's op whose GPU kernel misreads operands of some ranks  ->  the same op at ranks that it reads rightly
#include <algorithm>
#include <numeric>

#include "mnn/ops/ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/constants/recipes.hpp"
#include "passes/rewriter.hpp"
#include "support/checked.hpp"

namespace tomnn {
namespace {

Value* withOnesAt(Value* x, int64_t place, int64_t count, Builder& build) {
  Type raised = x->type;
  raised.contents.reset();
  raised.shape->insert(raised.shape->begin() + static_cast<ptrdiff_t>(place), static_cast<size_t>(count), 1);
  if (const ConstantPtr constant = x->constant())
    return build.constant(recipe::reshaped(constant, raised.staticDims()));
  Ints added(static_cast<size_t>(count));
  std::iota(added.begin(), added.end(), place);
  return build.createTyped(mnn_op::Unsqueeze, {x}, {{"squeezeDims", added}}, {raised}).result();
}

// Replaces the node by one whose result has an axis of 1 at `axis`, which is then dropped.
bool keepAxis(Node& node, const Values& operands, const Attributes& attributes, int64_t axis, Rewriter& rewriter) {
  const Type& type = node.result()->type;
  Type kept = type;
  kept.shape->insert(kept.shape->begin() + static_cast<ptrdiff_t>(axis), 1);
  Value* result = rewriter.createTyped(*node.op, operands, attributes, {kept}).result();
  return rewriter.replace(
      node, rewriter.createTyped(mnn_op::Squeeze, {result}, {{"squeezeDims", Ints{axis}}}, {type}).result());
}

// An operand gets the other's rank, if that is higher and the other may have one element.
bool raiseBesideSingle(Node& node, Rewriter& rewriter) {
  const auto mayBeOne = [](const Dim& dim) { return dim == 1 || !dim.isStatic(); };
  for (size_t i = 0; i < 2; ++i) {
    const Type& own = node.operand(i)->type;
    const Type& other = node.operand(1 - i)->type;
    if (!own.hasRank() || !other.hasRank() || own.rank() >= other.rank() || own.count() == 1 ||
        !std::ranges::all_of(other.dims(), mayBeOne)) {
      continue;
    }
    rewriter.setOperand(node, i, withOnesAt(node.operand(i), 0, other.rank() - own.rank(), rewriter));
    return true;
  }
  return false;
}

bool keepInnerAxis(Node& reduction, Rewriter& rewriter) {
  const Type& type = reduction.operand(0)->type;
  const Ints axes = reduction.attributes.ints("dim");
  if (axes.size() != 1) return false;
  // For a list of several axes the runtime first makes the operand one of three.
  if (!type.hasRank() || type.rank() > 4) {
    reduction.attributes.set({"dim", Ints{axes[0], axes[0]}});
    return true;
  }
  const int64_t axis = checkedAxis(axes[0], type.rank());
  if (reduction.attributes.flag("keepDims") || type.rank() <= 2 || axis == type.rank() - 1) return false;
  Attributes attributes = reduction.attributes;
  attributes.set({"keepDims", true});
  return keepAxis(reduction, reduction.operands(), attributes, axis, rewriter);
}

// The vector becomes a row or a column.
bool multiplyMatrices(Node& product, Rewriter& rewriter) {
  Values operands = product.operands();
  const Type& a = operands[0]->type;
  const Type& b = operands[1]->type;
  if (!a.hasRank() || !b.hasRank() || a.rank() + b.rank() != 3) return false;
  const int64_t side = a.rank() == 1 ? 0 : 1;
  operands[side] = withOnesAt(operands[side], side, 1, rewriter);
  return keepAxis(product, operands, product.attributes, side, rewriter);
}

bool guardRanks(Node& node, const Target& target, Rewriter& rewriter) {
  if (node.is(mnn_op::BinaryOp)) return target.suffers(fault::kRankOfSingle) && raiseBesideSingle(node, rewriter);
  if (node.is(mnn_op::Reduction)) return target.suffers(fault::kReductionAxes) && keepInnerAxis(node, rewriter);
  return node.is(mnn_op::MatMul) && target.suffers(fault::kVectorProduct) && multiplyMatrices(node, rewriter);
}

}  // namespace

int64_t guardGpuRanks(Rewriter& rewriter) {
  const Target target = targetOf(rewriter.options());
  int64_t guarded = 0;
  for (Node* node : std::vector(rewriter.nodes())) {
    if (node->parent() == nullptr) continue;
    rewriter.at(*node);
    guarded += guardRanks(*node, target, rewriter) ? 1 : 0;
  }
  return guarded;
}

}  // namespace tomnn
