// slice(x)  ->  mnn.StridedSlice, or a gather where it steps backwards
// The runtime wraps a bound that lies before the start instead of clamping it, gives one element for an empty range
// with a step, and misplaces elements with a negative step.
#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

struct Cut {
  int64_t axis;
  Value* start;
  Value* end;
  int64_t step;
};

Value* nativeSlice(Value* x, const std::vector<Cut>& cuts, const Type& result, Builder& build) {
  Operands starts;
  Operands ends;
  Ints axes;
  Ints steps;
  for (const Cut& cut : cuts) {
    starts.emplace_back(cut.start);
    ends.emplace_back(cut.end);
    axes.push_back(cut.axis);
    steps.push_back(cut.step);
  }
  const Values operands{x, build.list(starts), build.list(ends), build.ints(axes), build.ints(steps)};
  return build.createTyped(mnn_op::StridedSlice, operands, {{"fromType", 1}}, {result}).result();
}

// The bound counted from the front, and not below `lowest`.
Value* fromFront(Value* bound, Value* size, int64_t lowest, Builder& build) {
  if (isNonNegative(bound)) return bound;
  Value* wrapped = build.max(build.add(build.min(bound, 0), size), lowest);
  return bound->constant() ? wrapped : build.select(build.less(bound, 0), wrapped, bound);
}

// A negative bound within a size that is known stays as it is, since that bakes no size in.
Value* nativeBound(Value* bound, Value* x, int64_t axis, Builder& build) {
  if (isNonNegative(bound)) return bound;
  const std::optional<Ints> known = intsOf(bound);
  if (known && x->type.hasRank() && x->type.dim(axis).isStatic() && (*known)[0] >= -x->type.dim(axis).value())
    return bound;
  return fromFront(bound, build.dim(x, axis), 0, build);
}

Value* backwards(Value* x, const Cut& cut, Builder& build) {
  Value* size = build.dim(x, cut.axis);
  Value* last = build.sub(size, 1);
  Value* start = build.min(fromFront(cut.start, size, 0, build), last);
  Value* end = build.min(fromFront(cut.end, size, -1, build), last);
  return build.gather(x, build.apply(op::Range, {start, end, build.scalar(Element::I64, cut.step)}), cut.axis);
}

// How many elements a forward cut has.
Value* countOf(Value* x, const Cut& cut, Builder& build) {
  Value* size = build.dim(x, cut.axis);
  const auto clamped = [&](Value* bound) { return build.min(fromFront(bound, size, 0, build), size); };
  return build.max(build.div(build.add(build.sub(clamped(cut.end), clamped(cut.start)), cut.step - 1), cut.step), 0);
}

}  // namespace

bool lowerSlice(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Slice)) return false;
  Value* x = node.operand(0);
  const Type& result = node.result()->type;
  std::vector<Cut> forwards;
  std::vector<Cut> trims;
  for (size_t i = 0; i < node.get(attr::axes).size(); ++i) {
    const auto bound = [&](size_t operand) {
      Value* entry = rewriter.gather(rewriter.cast(rewriter.list({node.operand(operand)}), Element::I64), i, 0);
      return entry->constant() ? rewriter.clamp(entry, -kEnd, kEnd) : entry;
    };
    Cut cut{node.get(attr::axes)[i], bound(1), bound(2), std::clamp(node.get(attr::steps)[i], -kEnd / 2, kEnd / 2)};
    if (cut.step < 0) {
      x = backwards(x, cut, rewriter);
      continue;
    }
    if (cut.step > 1 && !(result.hasRank() && result.dim(cut.axis).isStatic() && result.dim(cut.axis) != 0)) {
      trims.push_back({cut.axis, rewriter.scalar(Element::I64, 0), countOf(x, cut, rewriter), 1});
    }
    cut.start = nativeBound(cut.start, x, cut.axis, rewriter);
    cut.end = nativeBound(cut.end, x, cut.axis, rewriter);
    forwards.push_back(cut);
  }
  for (const std::vector<Cut>* cuts : {&forwards, &trims}) {
    if (!cuts->empty()) x = nativeSlice(x, *cuts, result, rewriter);
  }
  return rewriter.replace(node, x);
}

}  // namespace tomnn
