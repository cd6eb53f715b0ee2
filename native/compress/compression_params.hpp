// Reads the file of the option `compressionParamsFile`: MNN's Compression.Pipeline message, as protobuf or JSON.
#pragma once

#include "compress/layer_settings.hpp"
#include "ir/graph.hpp"
#include "vfs/file.hpp"

namespace tomnn {

// What is malformed fails with Code::DamagedFile, and what cannot be applied with Code::InvalidOption.
LayerSettings readCompressionParams(const File& file, bool mayBeEmpty = false);

// Fills in `sources`, from a graph as it was imported.
void findSources(LayerSettings& layers, const Graph& graph);

}  // namespace tomnn
