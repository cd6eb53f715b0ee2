// Makes the convolutions for which `compressionParamsFile` has scales compute on codes.
#pragma once

#include "compress/layer_settings.hpp"
#include "passes/rewriter.hpp"

namespace tomnn {

// Fails with Code::InvalidOption for scales that fit no convolution.
void applyActivationScales(const LayerSettings& layers, Rewriter& rewriter);

}  // namespace tomnn
