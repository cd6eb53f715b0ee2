#include "mnn/lower/analysis/module_api.hpp"

#include <algorithm>

#include "mnn/ops/ops.hpp"
#include "ops/match.hpp"

namespace tomnn {
namespace {

// Whether the runtime reads the operand's values to size the result.
bool sizesResult(const Node& node, size_t operand) {
  if (isOneOf(node, {&mnn_op::Range, &mnn_op::RandomNormal, &mnn_op::RandomUniform})) return true;
  if (node.is(mnn_op::ScatterNd)) return operand == 2;
  if (node.is(mnn_op::Padding)) return operand == 1;
  return operand > 0 && isOneOf(node, {&mnn_op::Reshape, &mnn_op::BroadcastTo, &mnn_op::Tile, &mnn_op::StridedSlice,
                                       &mnn_op::TopKV2, &mnn_op::Interp});
}

}  // namespace

const Node* firstNeedingModuleApi(const Graph& graph) {
  // What follows from constants and shapes alone is known once a Session is sized.
  std::vector<bool> isKnown(graph.valueIdLimit(), false);
  for (const Node& node : graph.main()) {
    if (isOneOf(node, {&mnn_op::If, &mnn_op::While, &mnn_op::Where, &mnn_op::Unique, &mnn_op::NonMaxSuppressionV2}))
      return &node;
    bool hasKnownOperands = true;
    for (size_t i = 0; i < node.operands().size(); ++i) {
      if (isKnown[node.operand(i)->id()]) continue;
      if (sizesResult(node, i)) return &node;
      hasKnownOperands = false;
    }
    for (const Value* result : node.results()) isKnown[result->id()] = hasKnownOperands || rowOf(*node.op).measures;
  }
  return nullptr;
}

}  // namespace tomnn
