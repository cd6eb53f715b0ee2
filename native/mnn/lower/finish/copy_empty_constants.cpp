// an empty constant  ->  a copy of it
// A Module does not upload the operand of an op that it computes while it sizes the model, nor a shape.
#include <algorithm>

#include "mnn/lower/runtime_ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

int64_t copyEmptyConstants(Rewriter& rewriter) {
  if (!targetOf(rewriter.options()).suffers(fault::kEmptyConstants)) return 0;
  int64_t copied = 0;
  for (const Node* node : std::vector(rewriter.nodes())) {
    if (!node->is(op::Constant) || node->result()->type.count() != 0) continue;
    Value* empty = node->result();
    std::vector<Use> readers(empty->uses().begin(), empty->uses().end());
    std::erase_if(readers, [](const Use& use) { return use.index == 1 && use.node->is(mnn_op::Reshape); });
    if (readers.empty()) continue;
    rewriter.at(*node->next());
    Value* copy = applyAlike(mnn_op::Identity, {empty}, {}, rewriter);
    copy->layout = empty->layout;
    copy->name = std::exchange(empty->name, {});
    for (const Use& use : readers) use.node->setOperand(use.index, copy);
    ++copied;
  }
  return copied;
}

}  // namespace tomnn
