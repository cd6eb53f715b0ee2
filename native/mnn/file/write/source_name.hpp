// What the user's model calls a layer of the file.
#pragma once

#include <string>

#include "mnn/file/write/layer_choices.hpp"

namespace tomnn {

// The source node that has the layer's weights, or a constant's own name. For a source in MNN's format, the op's name.
std::string sourceNameOf(const Layer& layer);

}  // namespace tomnn
