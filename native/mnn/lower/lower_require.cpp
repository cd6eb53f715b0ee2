// require(c, x)  ->  reshape(x, shape(x) + reshape([0], c ? [1] : [2]))
// The runtime has no assertion, but it reports a reshape to another number of elements, and then gives no outputs.
// These are the runtime's ops already, so that no later pass takes them for the copy that they otherwise are.
#include "passes/rewriter.hpp"

#include "mnn/ops/ops.hpp"
#include "ops/inference.hpp"
#include "ops/match.hpp"
#include "ops/require.hpp"

namespace tomnn {
namespace {

Value* reshaped(Builder& build, Value* x, Value* shape, Type type) {
  return build.createTyped(mnn_op::Reshape, {x, shape}, {{"dimType", "NCHW"}}, {std::move(type)}).result();
}

}  // namespace

bool lowerRequire(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Require)) return false;
  Value* x = node.operand(1);
  if (const std::optional<float> holds = numberOf(node.operand(0))) {
    require(*holds != 0, "the model always takes a branch that cannot run on tensors of these sizes");
    return rewriter.replace(node, x);
  }
  Value* count = rewriter.sub(rewriter.ints({2}), rewriter.cast(node.operand(0), Element::I64));
  Value* zero = reshaped(rewriter, rewriter.ints({0}), count, {Element::I64, Dims{1}});
  const Type& type = node.result()->type;
  if (!type.hasRank() || type.rank() > 0)
    return rewriter.replace(node, reshaped(rewriter, x, rewriter.add(rewriter.shapeOf(x), zero), type));
  return rewriter.replace(node,
                          rewriter.squeeze(reshaped(rewriter, x, rewriter.add(zero, 1), {type.element, Dims{1}}), {0}));
}

}  // namespace tomnn
