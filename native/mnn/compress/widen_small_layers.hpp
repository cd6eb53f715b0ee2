// Gives more bits than `weightQuantBits` to the layers that weigh little and lose much.
#pragma once

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"
#include "options.generated.hpp"

namespace tomnn {

// Adds a setting for each. The graph is lowered.
void widenSmallLayers(const Graph& graph, const Options& options, LayerSettings& settings);

}  // namespace tomnn
