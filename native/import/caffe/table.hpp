// The layers that the Caffe importer reads.
#pragma once

#include <optional>
#include <string_view>

#include "import/caffe/layer.hpp"
#include "import/common/op_table.hpp"

namespace tomnn::caffe {

// A function returns the tops. A note also names the fork that defines the layer.
using Table = OpTable<Layer, Values>;
using OpRow = Table::Row;
using OpRows = Table::Rows;

OpRows elementwiseLayers();
OpRows linearLayers();
OpRows poolingLayers();
OpRows normalizationLayers();
OpRows movementLayers();
OpRows recurrentLayers();
OpRows detectionLayers();

const Table& opTable();
std::vector<ListedOp> listOps();
// Fails with Code::UnsupportedOp.
const OpRow& rowFor(std::string_view type);

// Of one top of a DummyData layer; empty when it gives none.
std::optional<Ints> dummyShape(const Params& params, size_t top);

}  // namespace tomnn::caffe
