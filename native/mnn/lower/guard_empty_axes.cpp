// reduce(x)  ->  reduce(concat(x, neutral))
// Over no elements, the runtime crashes on an extreme, and fails or leaves garbage for the others. So an axis that may
// be empty gets one element that changes nothing.
#include <algorithm>

#include "mnn/lower/analysis/empty_axes.hpp"
#include "ops/expansions/parts.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Operand neutralOf(const OpDef& reduction, Element element) {
  if (&reduction == &op::ReduceSum || &reduction == &op::ReduceProd) return &reduction == &op::ReduceSum ? 0 : 1;
  const bool isMax = &reduction == &op::ReduceMax;
  if (isFloat(element)) return isMax ? -kFloatInfinity : kFloatInfinity;
  const int64_t bits = std::min<int64_t>(8 * static_cast<int64_t>(sizeOf(element)) - (isSigned(element) ? 1 : 0), 31);
  const int64_t highest = (int64_t{1} << bits) - 1;
  if (!isMax) return highest;
  return isSigned(element) ? -highest - 1 : 0;
}

// Not a Pad, which leaves an empty tensor's border at 0.
Value* lengthened(Value* x, int64_t axis, Operand neutral, Builder& build) {
  const Operands shape{build.shapeOf(x, 0, axis), 1, build.shapeOf(x, axis + 1, x->type.rank())};
  return build.concat({x, build.fill(shape, x->type.element, neutral)}, axis);
}

Value* guardedReduction(const Node& node, Builder& build) {
  Value* whole = node.operand(0);
  const Ints& axes = node.get(attr::axes);
  if (!whole->type.hasRank()) return nullptr;
  Ints filled;
  Ints doubtful;
  for (const int64_t axis : axes)
    (mayBeEmpty(whole, axis) ? doubtful : filled).push_back(checkedAxis(axis, whole->type.rank()));
  if (doubtful.empty()) return nullptr;

  const OpDef& reduction = node.is(op::ReduceMean) ? op::ReduceSum : *node.op;
  // A sum of narrow integers would wrap before it is divided.
  const Element element = whole->type.element;
  Value* x = node.is(op::ReduceMean) && sizeOf(element) < 4 ? build.cast(whole, Element::I32) : whole;
  x = build.reduce(reduction, x, filled, true);
  for (const int64_t axis : doubtful) x = lengthened(x, axis, neutralOf(reduction, element), build);
  x = build.reduce(reduction, x, axes, node.get(attr::keepDims));
  if (!node.is(op::ReduceMean)) return x;

  Value* count = build.dim(whole, axes[0]);
  for (size_t i = 1; i < axes.size(); ++i) count = build.mul(count, build.dim(whole, axes[i]));
  if (!isFloat(element) || node.get(attr::zeroIfEmpty)) count = build.max(count, 1);
  return build.cast(build.div(x, build.cast(count, x->type.element)), element);
}

}  // namespace

int64_t guardEmptyAxes(Rewriter& rewriter) {
  int64_t guarded = 0;
  for (Node* node : std::vector(rewriter.nodes())) {
    if (node->parent() == nullptr ||
        !isOneOf(*node, {&op::ReduceSum, &op::ReduceMean, &op::ReduceProd, &op::ReduceMin, &op::ReduceMax}))
      continue;
    rewriter.at(*node);
    if (Value* result = guardedReduction(*node, rewriter)) guarded += rewriter.replace(*node, result) ? 1 : 0;
  }
  return guarded;
}

}  // namespace tomnn
