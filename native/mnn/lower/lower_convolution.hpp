#pragma once

#include "passes/rewriter.hpp"

namespace tomnn {

// SelectInt8Kernels runs this pass on the convolutions that it builds.
bool lowerConvolution(Node& node, Rewriter& rewriter);

}  // namespace tomnn
