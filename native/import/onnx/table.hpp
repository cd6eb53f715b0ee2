// The ops that the ONNX importer reads.
#pragma once

#include <string>
#include <string_view>

#include "import/common/op_table.hpp"
#include "import/onnx/node.hpp"

namespace tomnn::onnx {

// The first opset of its domain that has the op.
struct Since {
  int64_t opset = 1;
};

// An op of another domain than the default one has that before its name: "com.microsoft.Attention".
using Table = OpTable<OnnxNode, Values, Since>;
using OpRow = Table::Row;
using OpRows = Table::Rows;

OpRows arithmeticOps();
OpRows activationOps();
OpRows castOps();
OpRows generatorOps();
OpRows reshapeOps();
OpRows movementOps();
OpRows indexingOps();
OpRows reductionOps();
OpRows linearOps();
OpRows normalizationOps();
OpRows controlFlowOps();
OpRows sequenceOps();
OpRows poolingOps();
OpRows resizeOps();
OpRows samplingOps();
OpRows recurrentOps();
OpRows detectionOps();
OpRows attentionOps();
OpRows linearAttentionOps();
OpRows signalOps();
OpRows lossOps();
OpRows quantizedOps();
OpRows packingOps();
OpRows retiredOps();
OpRows exporterOps();
// Those of ai.onnx.ml.
OpRows featureOps();
OpRows predictorOps();
// ONNX Runtime's own.
OpRows ortAttentionOps();
OpRows ortLayerOps();
OpRows ortQuantizedOps();
OpRows ortBlockOps();

// Null when no row applies.
const OpRow* findOp(std::string_view domain, std::string_view name, int64_t opset);
// For an op that `findOp` does not find.
std::string whyUnsupported(std::string_view domain, std::string_view name);
std::vector<ListedOp> listOps();

}  // namespace tomnn::onnx
