// clip(conv(x), 0, 6)  ->  conv(x) with its relu6 flag
// Valid for exactly these bounds, when nothing else reads the convolution.

#include "mnn/lower/finish/activation.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool mergeRelu6ToConvolution(Node& node, Rewriter& rewriter) {
  return node.is(mnn_op::ReLU6) && node.attributes.real("minValue") == 0 && node.attributes.real("maxValue") == 6 &&
         fuseIntoConvolution(node, "common.relu6", rewriter);
}

}  // namespace tomnn
