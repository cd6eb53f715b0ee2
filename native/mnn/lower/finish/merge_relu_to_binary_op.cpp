// relu(a + b)  ->  a + b with its activation flag
// Only for operands of one shape: with the flag, the runtime copies an operand to broadcast it.

#include "mnn/lower/finish/activation.hpp"
#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool mergeReluToBinaryOp(Node& node, Rewriter& rewriter) {
  const Node* binary = isPlainRelu(node) ? node.operand(0)->producedBy(mnn_op::BinaryOp) : nullptr;
  if (binary == nullptr || binary->operand(0)->constant() || binary->operand(1)->constant()) return false;
  // The int8 kernel takes the code 0 for its bound.
  if (binary->result()->codes || !targetOf(rewriter.options()).has(feature::kFusedRelu)) return false;
  const Type& a = binary->operand(0)->type;
  return a.hasRank() && compatible(a, binary->operand(1)->type) && fuseIntoProducer(node, "activationType", rewriter);
}

}  // namespace tomnn
