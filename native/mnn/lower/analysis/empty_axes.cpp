#include "mnn/lower/analysis/empty_axes.hpp"

#include <algorithm>
#include <array>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// A convolution of single pixels may stand for a matrix product, whose operand can be empty.
bool slidesAWindow(const Node& node) {
  if (isOneOf(node, {&mnn_op::Pooling, &mnn_op::Interp})) return true;
  const auto isWide = [&](const char* name) { return node.attributes.has(name) && node.attributes.integer(name) > 1; };
  return std::ranges::any_of(std::array{"common.kernelY", "common.kernelX", "common.strideY", "common.strideX"},
                             isWide);
}

// Two open sizes that are broadcast to a third are equal at run time, so either stands for it.
Dim beforeBroadcast(const Node& node, const Dim& size) {
  const Type& result = node.result()->type;
  const Type& operand = node.operand(0)->type;
  for (int64_t axis = -1; result.hasRank() && operand.hasRank() && axis >= -operand.rank(); --axis) {
    if (result.dim(axis) == size && !operand.dim(axis).isStatic()) return operand.dim(axis);
  }
  return size;
}

// Divides the image's sizes out.
Dim withoutSizesOf(const Type& image, Dim size) {
  for (int64_t axis = 2; image.hasRank() && axis < image.rank(); ++axis) {
    if (!image.dim(axis).isStatic()) size = size.exactQuotient(image.dim(axis)).value_or(size);
  }
  return size;
}

}  // namespace

bool mayBeEmpty(const Value* x, int64_t axis) {
  constexpr size_t kAncestors = 128;
  Dim size = x->type.dim(axis);
  std::vector<const Node*> seen{x->producer()};
  for (size_t i = 0; i < seen.size() && !size.isStatic(); ++i) {
    if (seen[i] == nullptr) continue;
    if (seen[i]->op->has(kElementwise)) size = beforeBroadcast(*seen[i], size);
    if (slidesAWindow(*seen[i])) size = withoutSizesOf(seen[i]->result()->type, size);
    for (const Value* operand : seen[i]->operands()) {
      const bool isNew = seen.size() < kAncestors && std::ranges::find(seen, operand->producer()) == seen.end();
      if (isNew && !operand->constant()) seen.push_back(operand->producer());
    }
  }
  return !size.isStatic() || size == 0;
}

}  // namespace tomnn
