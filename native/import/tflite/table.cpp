#include "import/tflite/table.hpp"

#include <map>

#include "import/tflite/tflite.hpp"
#include "ops/inference.hpp"

namespace tomnn::tflite {
namespace {

const std::map<std::string_view, OpRow>& allRows() {
  static const auto kRows = [] {
    std::map<std::string_view, OpRow> rows;
    for (const auto family : {arithmeticOps, castOps, controlFlowOps, detectionOps, indexingOps, layerOps, mediaPipeOps,
                              movementOps, recurrentOps, reductionOps}) {
      for (const OpRow& row : family()) rows.emplace(row.name, row);
    }
    return rows;
  }();
  return kRows;
}

}  // namespace

Items Importer::operator()(LiteNode& node, Builder& build) const {
  if (items_ != nullptr) return items_(node, build);
  if (one_ != nullptr) return {{one_(node, build)}};
  if (op_ != nullptr) {
    require(node.inputCount() == op_->minOperands, "the op takes ", op_->minOperands, " inputs");
    return {{build.apply(*op_, node.inputs())}};
  }
  Items items;
  for (Value* value : many_(node, build)) items.push_back({value});
  return items;
}

const OpRow* findOp(const OpCode& code) {
  const auto found = allRows().find(code.name);
  return found != allRows().end() && code.isCustom == (found->second.kind == OpKind::Custom) ? &found->second : nullptr;
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const auto& [name, row] : allRows())
    ops.push_back({cat(name, row.kind == OpKind::Custom ? " (custom)" : ""), cat(row.note)});
  return ops;
}

}  // namespace tomnn::tflite
