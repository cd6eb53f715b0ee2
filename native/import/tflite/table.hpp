// The ops that the TFLite importer reads.
#pragma once

#include "import/common/op_table.hpp"
#include "import/tflite/node.hpp"

namespace tomnn::tflite {

enum class OpKind : uint8_t {
  Computes,
  // It only picks elements. So it keeps quantised values exact, and can be run on each part of complex ones.
  Moves,
  // Its results are those of other operators, or constants.
  Passes,
  // It reads the parts of complex inputs itself.
  Complex,
  // It is not one of TFLite's builtin ops.
  Custom,
};

// Integer results are cast to the types that the file declares, and quantised ones are rounded to their scales.
using Table = OpTable<LiteNode, Items, OpKind>;
using OpRow = Table::Row;
using OpRows = Table::Rows;

// One for each file of ops/.
OpRows arithmeticOps();
OpRows castOps();
OpRows controlFlowOps();
OpRows detectionOps();
OpRows indexingOps();
OpRows layerOps();
OpRows mediaPipeOps();
OpRows movementOps();
OpRows recurrentOps();
OpRows reductionOps();
OpRows stableHloOps();

// Null for an op that is not supported.
const OpRow* findOp(const OpCode& code);
std::vector<ListedOp> listOps();

}  // namespace tomnn::tflite
