// relu(conv(x))  ->  conv(x) with its relu flag
// Valid when nothing else reads the convolution.

#include "passes/mnn/activation.hpp"
#include "passes/passes.hpp"

namespace tomnn {

bool mergeReluIntoConvolution(Node& node, Rewriter& rewriter) {
  return isPlainRelu(node) && fuseIntoConvolution(node, "common.relu", rewriter);
}

}  // namespace tomnn
