// quantize(x)  ->  clamp(round(x / s) + z);  dequantize(q)  ->  (q - z) * s
// In floats, which round exactly as the source does; the runtime's own int8 conversions do not. Codes that are only
// dequantised again never become integers.
#include <vector>

#include "ops/expansions/primitives.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool lowerQuantization(Node& node, Rewriter& rewriter) {
  if (node.is(op::Dequantize))
    return rewriter.replace(node, expandDequantize(rewriter, node.operands(), node.attributes));
  if (!node.is(op::Quantize)) return false;
  Value* codes = expandQuantize(rewriter, node.operands(), node.attributes)[0];
  if (const Node* cast = codes->producedBy(op::Cast)) {
    for (const Use use : std::vector(node.result()->uses().begin(), node.result()->uses().end())) {
      if (use.node->is(op::Dequantize) && use.index == 0) use.node->setOperand(0, cast->operand(0));
    }
  }
  return rewriter.replace(node, codes);
}

}  // namespace tomnn
