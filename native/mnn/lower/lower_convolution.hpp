#pragma once

#include "mnn/target/target.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// SelectInt8Kernels runs this pass on the convolutions that it builds.
bool lowerConvolution(Node& node, Rewriter& rewriter);
// Whether that pass puts a Pad in front of this Conv.
bool needsOwnPad(const Node& conv, const Target& target);

}  // namespace tomnn
