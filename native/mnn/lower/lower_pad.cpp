// pad(x)  ->  a slice for what it crops, then mnn.Padding, or a gather along each axis
// The runtime cannot crop or wrap, mirrors only once, and fills no more than three runs of axes with anything but
// zeros.
#include <algorithm>
#include <numeric>

#include "mnn/lower/analysis/empty_axes.hpp"
#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Value* nativePad(Value* x, Value* pads, Value* value, const char* mode, const Type& result, Builder& build) {
  // The runtime wants each axis's two pads side by side.
  Values operands{x, build.transpose(build.reshapeKeeping(pads, {2, -1}), {1, 0})};
  if (value != nullptr && !isFilledWith(value, 0)) operands.push_back(value);
  return build.createTyped(mnn_op::Padding, operands, {{"mode", mode}}, {result}).result();
}

// The index in [0, size) that each position of a padded axis reads.
Value* sourceIndexes(const std::string& mode, Value* size, Value* before, Value* after, Builder& build) {
  Value* at = build.sub(build.iota(build.add(build.add(size, before), after)), before);
  if (mode == "edge") return build.clamp(at, 0, build.sub(size, 1));
  if (mode == "wrap") return build.binary(op::FloorMod, at, size);
  Value* period = mode == "reflect" ? build.max(build.sub(build.mul(size, 2), 2), 1) : build.mul(size, 2);
  Value* phase = build.binary(op::FloorMod, at, period);
  return build.min(phase, build.sub(mode == "reflect" ? period : build.sub(period, 1), phase));
}

Value* paddedAlong(Value* x, int64_t axis, Value* pads, const Node& node, Builder& build) {
  const int64_t rank = x->type.rank();
  Value* before = build.gather(pads, axis, 0);
  Value* after = build.gather(pads, rank + axis, 0);
  if (isFilledWith(before, 0) && isFilledWith(after, 0)) return x;
  const std::string mode = node.get(attr::mode);
  if (mode != "constant") return build.gather(x, sourceIndexes(mode, build.dim(x, axis), before, after, build), axis);
  const auto border = [&](Value* width) {
    return build.expand(build.reshape(node.operand(2), {}),
                        {build.shapeOf(x, 0, axis), width, build.shapeOf(x, axis + 1, rank)});
  };
  return build.concat({border(before), x, border(after)}, axis);
}

// The runtime merges neighbouring axes that are not padded.
bool isNative(const Value* padded, const Ints& pads, const std::string& mode) {
  const Type& x = padded->type;
  const int64_t rank = x.rank();
  int runs = 0;
  bool wasPadded = true;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t widest = std::max(pads[axis], pads[rank + axis]);
    if (widest > 0 || wasPadded) ++runs;
    wasPadded = widest > 0;
    // The border of an empty tensor stays 0.
    if (mode == "constant" && widest > 0 && mayBeEmpty(padded, axis)) return false;
    // A size that is open is trusted to be larger than its mirrored pads, as the source frameworks demand.
    if (mode != "constant" && widest > 0 && x.dim(axis).isStatic() && widest >= x.dim(axis).value()) return false;
  }
  return runs <= 3 && (mode == "constant" || mode == "reflect" || mode == "symmetric");
}

Value* cropped(Value* x, Value* pads, Builder& build) {
  const int64_t rank = x->type.rank();
  Ints axes(static_cast<size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  Value* starts = build.max(build.unary(op::Neg, build.slice(pads, 0, 0, rank)), 0);
  Value* cutAtEnd = build.slice(pads, 0, rank, 2 * rank);
  Value* ends = build.select(build.less(cutAtEnd, 0), cutAtEnd, kEnd);
  return build.apply(op::Slice, {x, starts, ends}, {{attr::axes, axes}, {attr::steps, Ints(axes.size(), 1)}});
}

}  // namespace

bool lowerPad(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Pad)) return false;
  Value* x = node.operand(0);
  Value* pads = rewriter.cast(node.operand(1), Element::I64);
  if (!isNonNegative(pads)) {
    x = cropped(x, pads, rewriter);
    pads = rewriter.max(pads, 0);
  }
  if (isFilledWith(pads, 0)) return rewriter.replace(node, x);
  const std::string mode = node.get(attr::mode);
  const std::optional<Ints> known = intsOf(pads);
  if ((mode == "constant" && isFilledWith(node.operand(2), 0)) || (known && isNative(x, *known, mode))) {
    const char* nativeMode = mode == "constant" ? "CONSTANT" : mode == "reflect" ? "REFLECT" : "SYMMETRIC";
    return rewriter.replace(node, nativePad(x, pads, mode == "constant" ? node.operand(2) : nullptr, nativeMode,
                                            node.result()->type, rewriter));
  }
  for (int64_t axis = 0; axis < x->type.rank(); ++axis) x = paddedAlong(x, axis, pads, node, rewriter);
  return rewriter.replace(node, x);
}

}  // namespace tomnn
