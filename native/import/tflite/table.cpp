#include "import/tflite/table.hpp"
#include "import/tflite/flex.hpp"

namespace tomnn::tflite {
namespace {

const Table& opTable() {
  static const Table kTable{arithmeticOps, castOps,     controlFlowOps, detectionOps, indexingOps, layerOps,
                            mediaPipeOps,  movementOps, recurrentOps,   reductionOps, stableHloOps};
  return kTable;
}

}  // namespace

const OpRow* findOp(const OpCode& code) {
  const OpRow* row = opTable().find(code.name);
  return row != nullptr && code.isCustom == (row->traits == OpKind::Custom) ? row : findFlexOp(code);
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const auto& [name, row] : opTable().byName())
    ops.push_back({cat(name, row.traits == OpKind::Custom ? " (custom)" : ""), cat(row.note)});
  return ops;
}

}  // namespace tomnn::tflite
