// A reduction over a list of axes first copies its operand, and the runtime merges that copy with the movements before
// it. If those have several parts, the copy is in halves. A product by 1 keeps them apart.
#include "mnn/precision/shield_reductions.hpp"

#include "mnn/lower/runtime_ops.hpp"
#include "mnn/precision/float32_marks.hpp"

namespace tomnn {

int64_t shieldReductions(Rewriter& rewriter) {
  int64_t copies = 0;
  for (Node* node : std::vector(rewriter.nodes())) {
    if (!node->is(mnn_op::Reduction) || !node->result()->staysFloat32 || node->attributes.ints("dim").size() == 1)
      continue;
    Value* x = node->operand(0);
    if (!x->staysFloat32 || x->producer() == nullptr || !onlyCopies(*x->producer())) continue;
    rewriter.at(*node);
    Value* copy = floatBinary("MUL", x, rewriter.scalar(Element::F32, 1), rewriter);
    copy->layout = x->layout;
    copy->staysFloat32 = true;
    node->setOperand(0, copy);
    ++copies;
  }
  return copies;
}

}  // namespace tomnn
