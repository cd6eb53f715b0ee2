// Floats stored as halves.
#pragma once

#include "export/mnn/layer_loss.hpp"
#include "export/mnn/payload.hpp"

namespace tomnn {

// `loss` is filled in as the payload is written, and must outlive it.
PayloadPtr roundedToHalves(ConstantPtr weights, LayerLoss& loss);

}  // namespace tomnn
