// What the passes that fuse an activation share.
#pragma once

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

inline bool isPlainRelu(const Node& node) { return node.is(mnn_op::ReLU) && !node.attributes.has("slope"); }

// Sets `flag` on the producer in place of the activation, if nothing else reads what the producer gave before.
inline bool fuseIntoProducer(Node& activation, std::string_view flag, Rewriter& rewriter) {
  Value* x = activation.operand(0);
  if (activation.isPinned || !x->hasOneUse() || &x->region() != activation.parent()) return false;
  x->producer()->attributes.set({flag, 1});
  x->name = activation.result()->name;
  for (const uint32_t origin : activation.origins) x->producer()->origins.push_back(origin);
  return rewriter.replace(activation, x);
}

inline bool fuseIntoConvolution(Node& activation, std::string_view flag, Rewriter& rewriter) {
  const Node* conv = activation.operand(0)->producer();
  return conv != nullptr && conv->op->table == "Convolution2D" && conv->operands().size() == 1 &&
         !conv->attributes.flag("common.relu") && !conv->attributes.flag("common.relu6") &&
         fuseIntoProducer(activation, flag, rewriter);
}

}  // namespace tomnn
