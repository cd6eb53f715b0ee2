// An output that is converted from the packed layout  ->  the packed tensor
// Only with --keepInputFormat=0, where the caller takes whatever layout the runtime computes in.

#include "mnn/ops/ops.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool removeOutputTensorConvert(Node& node, Rewriter& rewriter) {
  if (!node.is(op::Return) || node.parent()->owner() != nullptr || rewriter.options().keepInputFormat) return false;
  bool isChanged = false;
  for (size_t i = 0; i < node.operands().size(); ++i) {
    const Node* conversion = node.operand(i)->producedBy(mnn_op::ConvertTensor);
    if (conversion == nullptr || node.operand(i)->layout == Layout::NHWC) continue;
    rewriter.setOperand(node, i, conversion->operand(0));
    isChanged = true;
  }
  return isChanged;
}

}  // namespace tomnn
