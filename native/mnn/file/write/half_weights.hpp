// Floats stored as halves.
#pragma once

#include "compress/layer_loss.hpp"
#include "mnn/file/write/payload.hpp"

namespace tomnn {

// Whether the largest weight is in range, and far enough from the smallest halves.
bool fitsHalves(const Constant& weights);

// `loss` is filled in as the payload is written, and must outlive it.
PayloadPtr roundedToHalves(ConstantPtr weights, LayerLoss& loss);

}  // namespace tomnn
