// Builds the runtime's ops, for the passes that also run on a graph that was read from MNN's own format.
#pragma once

#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// The result has the type of the first operand.
inline Value* applyAlike(const OpDef& op, const Values& operands, Attributes attributes, Builder& build) {
  return build.createTyped(op, operands, std::move(attributes), {operands.front()->type}).result();
}

inline Value* floatUnary(const char* function, Value* x, Builder& build) {
  return applyAlike(mnn_op::UnaryOp, {x}, {{"opType", function}, {"T", "DT_FLOAT"}}, build);
}

inline Value* floatBinary(const char* function, Value* a, Value* b, Builder& build) {
  return applyAlike(mnn_op::BinaryOp, {a, b}, {{"opType", function}, {"T", "DT_FLOAT"}}, build);
}

// Also a pinned node, since the replacement is written to the same tensor.
inline bool replaceInPlace(Node& node, Value* replacement, Rewriter& rewriter) {
  replacement->type = node.result()->type;
  replacement->layout = node.result()->layout;
  replacement->producer()->isPinned = std::exchange(node.isPinned, false);
  return rewriter.replace(node, replacement);
}

}  // namespace tomnn
