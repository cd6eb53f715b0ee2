// What the option `saveStaticModel` promises: every size is known before the model runs.
#pragma once

#include "ir/graph.hpp"

namespace tomnn {

// Of a lowered graph. Fails with Code::NeedsShape.
void requireStaticSizes(Graph& graph);

}  // namespace tomnn
