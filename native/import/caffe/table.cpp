#include "import/caffe/table.hpp"

#include "import/common/custom_op.hpp"

namespace tomnn::caffe {

const Table& opTable() {
  static const Table kTable{elementwiseLayers, linearLayers,    poolingLayers,  normalizationLayers,
                            movementLayers,    recurrentLayers, detectionLayers};
  return kTable;
}

const OpRow& rowFor(std::string_view type) {
  if (const OpRow* row = opTable().find(type)) return *row;
  const bool isForTraining = type.ends_with("Loss") || type.ends_with("LOSS") || type == "Accuracy" ||
                             type == "ACCURACY" || type == "DetectionEvaluate";
  if (!isForTraining) fail(Code::UnsupportedOp, "the layer is not supported", kCustomOpHint);
  fail(Code::UnsupportedOp, "the layer is for training, and MNN's runtime only infers",
       "Use the network's deploy.prototxt.");
}

std::vector<ListedOp> listOps() { return opTable().list(); }

}  // namespace tomnn::caffe
