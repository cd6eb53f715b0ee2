// silu(x)  ->  x * sigmoid(x);  rmsNorm(x)  ->  x * rsqrt(mean(x * x) + epsilon)
// For a `targetVersion` that lacks them. Such a runtime would skip the one, and compute a LayerNorm for the other.
#include <numeric>

#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

Value* rmsNorm(const Node& node, Builder& build) {
  Value* x = node.operand(0);
  Ints axes(static_cast<size_t>(node.get(attr::normalizedAxes)));
  std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  Value* meanSquare = build.reduce(op::ReduceMean, build.mul(x, x), axes, true);
  Value* result = build.mul(x, build.unary(op::Rsqrt, build.add(meanSquare, node.get(attr::epsilon))));
  if (node.operands().size() > 1) result = build.mul(result, node.operand(1));
  return node.operands().size() > 2 ? build.add(result, node.operand(2)) : result;
}

}  // namespace

bool composeNewerOps(Node& node, Rewriter& rewriter) {
  const auto lacks = [&](const Availability& feature) { return !targetOf(rewriter.options()).has(feature); };
  if (node.is(op::Silu) && lacks(feature::kSilu))
    return rewriter.replace(node, rewriter.mul(node.operand(0), rewriter.unary(op::Sigmoid, node.operand(0))));
  if (node.is(op::LayerNorm) && node.get(attr::rms) && lacks(feature::kRmsNorm))
    return rewriter.replace(node, rmsNorm(node, rewriter));
  return false;
}

}  // namespace tomnn
