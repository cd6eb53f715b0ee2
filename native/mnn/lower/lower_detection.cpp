// NonMaxSuppression(boxes, scores, ...)  ->  mnn.NonMaxSuppressionV2(boxes, ranks of the scores, ...)
// The Module API runs that op over batches and classes, but takes boxes of equal score in no set order. Suppression
// depends on nothing but the order of the scores above the threshold, so a stable sort's ranks can stand for them.
#include "mnn/ops/ops.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/expansions/parts.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

// Distinct positive integers in the order of the scores that pass the threshold, and 0 for the others. The op reads
// their bits as floats, which are in the same order. As floats they would not stay distinct in fp16.
Value* ranksOf(Builder& build, Value* scores, Value* threshold) {
  constexpr int64_t kBitsOfTwo = 1 << 30;
  Value* all = build.reshapeKeeping(scores, {-1});
  Value* passes = build.cast(build.greater(all, threshold), Element::I64);
  Value* count = build.max(build.reduce(op::ReduceSum, passes, {0}, false), 1);
  const Values best = build.topK(all, count, 0, true);
  Value* descending = build.binary(op::BitOr, build.sub(count, build.iota(count)), kBitsOfTwo);
  Value* ranks = build.select(build.greater(best[0], threshold), descending, 0);
  Value* zeros = build.fill({build.shapeOf(all)}, Element::I64, 0);
  return build.reshape(build.scatter(zeros, best[1], ranks, 0), {build.shapeOf(scores)});
}

}  // namespace

bool lowerDetection(Node& node, Rewriter& rewriter) {
  if (!node.is(op::NonMaxSuppression)) return false;
  rewriter.at(node);
  Value* boxes = node.operand(0);
  Value* scores = node.operand(1);
  if (const Dim& count = scores->type.dim(2); !count.isStatic() || count.value() == 0) {
    // One more box, which never passes, spares the runtime empty tensors.
    const auto extended = [&](Value* value, int64_t axis, const Operands& shape, float filler) {
      return rewriter.concat({value, rewriter.fill(shape, Element::F32, filler)}, axis);
    };
    boxes = extended(boxes, 1, {rewriter.dim(scores, 0), 1, 4}, 0);
    scores = extended(scores, 2, {rewriter.shapeOf(scores, 0, 2), 1}, -kFloatInfinity);
  }
  Value* limit = rewriter.cast(rewriter.max(rewriter.min(node.operand(2), kEnd), 0), Element::I32);
  const Values operands{boxes, ranksOf(rewriter, scores, node.operand(4)), limit, node.operand(3),
                        rewriter.scalar(Element::F32, 0)};
  return rewriter.replace(
      node, rewriter.createTyped(mnn_op::NonMaxSuppressionV2, operands, {}, {node.result()->type}).results());
}

}  // namespace tomnn
