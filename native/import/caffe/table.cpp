#include "import/caffe/table.hpp"

#include <algorithm>

#include "import/caffe/caffe.hpp"
#include "import/common/custom_op.hpp"

namespace tomnn::caffe {

const LayerRows& layerRows() {
  static const LayerRows kRows = [] {
    LayerRows rows;
    for (const auto family : {elementwiseLayers, linearLayers, poolingLayers, normalizationLayers, movementLayers,
                              recurrentLayers, detectionLayers}) {
      for (const LayerRow& row : family())
        rows.insert(std::ranges::upper_bound(rows, row.type, {}, &LayerRow::type), row);
    }
    return rows;
  }();
  return kRows;
}

const LayerRow& rowFor(std::string_view type) {
  const auto row = std::ranges::find(layerRows(), type, &LayerRow::type);
  if (row != layerRows().end()) return *row;
  const bool isForTraining = type.ends_with("Loss") || type.ends_with("LOSS") || type == "Accuracy" ||
                             type == "ACCURACY" || type == "DetectionEvaluate";
  if (!isForTraining) fail(Code::UnsupportedOp, "the layer is not supported", kCustomOpHint);
  fail(Code::UnsupportedOp, "the layer is for training, and MNN's runtime only infers",
       "Use the network's deploy.prototxt.");
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const LayerRow& row : layerRows()) ops.push_back({cat(row.type), cat(row.note)});
  return ops;
}

}  // namespace tomnn::caffe
