// an empty constant, or a table of bytes  ->  a copy of it
// A Module does not upload the operand of an op that it computes while it sizes the model, nor a shape.
#include <algorithm>

#include "mnn/lower/runtime_ops.hpp"
#include "mnn/target/target.hpp"
#include "ops/match.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {
namespace {

bool isFragile(const Value& constant, const Target& target) {
  if (constant.type.count() == 0) return target.suffers(fault::kEmptyConstants);
  const auto looksUp = [](const Use& use) { return use.node->is(mnn_op::GatherV2); };
  return sizeOf(constant.type.element) == 1 && std::ranges::any_of(constant.uses(), looksUp) &&
         target.suffers(fault::kByteConstants);
}

}  // namespace

int64_t copyFragileConstants(Rewriter& rewriter) {
  const Target target = targetOf(rewriter.options());
  int64_t copied = 0;
  for (const Node* node : std::vector(rewriter.nodes())) {
    if (!node->is(op::Constant) || !isFragile(*node->result(), target)) continue;
    Value* constant = node->result();
    std::vector<Use> readers(constant->uses().begin(), constant->uses().end());
    std::erase_if(readers, [](const Use& use) { return use.index == 1 && use.node->is(mnn_op::Reshape); });
    if (readers.empty()) continue;
    rewriter.at(*node->next());
    Value* copy = applyAlike(mnn_op::Identity, {constant}, {}, rewriter);
    copy->layout = constant->layout;
    copy->name = std::exchange(constant->name, {});
    for (const Use& use : readers) use.node->setOperand(use.index, copy);
    ++copied;
  }
  return copied;
}

}  // namespace tomnn
