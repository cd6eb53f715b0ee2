// A tensor has one int8 grid, on which a channel of small values gets few codes. So the layers that make such a channel
// scale it up, and those that read it scale it down again.
#pragma once

#include <span>

#include "mnn/compress/activations.hpp"
#include "mnn/compress/weighted_layer.hpp"
#include "ops/builder.hpp"

namespace tomnn {

// The factors of each scaled tensor's channels.
using ChannelFactors = std::unordered_map<const Value*, Floats>;

// Edits the weights of these layers and no others, and the ranges. Only a channel that a ReLU6 follows can change what
// the model computes, by passing the range that the samples showed.
ChannelFactors equalizeChannels(std::span<const WeightedLayer> layers, Activations& activations, Builder& build);

}  // namespace tomnn
