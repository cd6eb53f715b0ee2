// The layers that the Caffe importer reads: one row and one short function each.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "import/caffe/layer.hpp"

namespace tomnn::caffe {

struct LayerRow {
  std::string_view type;
  // Returns the tops.
  Values (*import)(Layer& layer, Builder& build);
  // For the manual: the fork that defines it, what it needs, or what is refused.
  std::string_view note = {};
};

using LayerRows = std::vector<LayerRow>;

LayerRows elementwiseLayers();
LayerRows linearLayers();
LayerRows poolingLayers();
LayerRows normalizationLayers();
LayerRows movementLayers();
LayerRows recurrentLayers();
LayerRows detectionLayers();

// All of them, sorted by type.
const LayerRows& layerRows();
// Fails with Code::UnsupportedOp.
const LayerRow& rowFor(std::string_view type);

// Of one top of a DummyData layer; empty when it gives none.
std::optional<Ints> dummyShape(const Params& params, size_t top);

}  // namespace tomnn::caffe
