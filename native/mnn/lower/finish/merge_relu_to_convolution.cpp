// relu(conv(x))  ->  conv(x) with its relu flag
// Valid when nothing else reads the convolution.

#include "mnn/lower/finish/activation.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

bool mergeReluToConvolution(Node& node, Rewriter& rewriter) {
  return isPlainRelu(node) && fuseIntoConvolution(node, "common.relu", rewriter);
}

}  // namespace tomnn
