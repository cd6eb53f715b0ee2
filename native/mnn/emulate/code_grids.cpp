#include "mnn/emulate/code_grids.hpp"

#include <algorithm>
#include <cmath>

#include "eval/tensors.hpp"
#include "mnn/emulate/op_kinds.hpp"

namespace tomnn::check {
namespace {

bool hasInt8Kernel(const Record& op) {
  const Record* table = op.child("main");
  const std::string_view kind = table != nullptr ? table->type() : "";
  if (hasTypeAmong(op, {"Convolution", "ConvolutionDepthwise"}))
    return kind == "Convolution2D" && !table->has("weight") && op.ints("inputIndexes").size() == 1;
  if (kind == "UnaryOp") {
    const std::string_view function = table->member("opType");
    return table->has("tableInt8") || function == "ABS" || function == "NEG" || function == "SIGN";
  }
  if (hasTypeAmong(op, {"ReLU"})) return kind != "Relu" || table->real("slope") == 0;
  return isMovement(op) ||
         hasTypeAmong(op, {"BinaryOp", "Eltwise", "Interp", "LayerNorm", "Pooling", "PReLU", "Scale", "Softmax"});
}

}  // namespace

float Grid::codeOf(float real) const {
  return std::max(std::min(std::round((scale != 0 ? real * (1 / scale) : 0) + zero), high), low);
}

void CodeGrids::describe(const Value& value, const Record& quantInfo) {
  if (quantInfo.member("type") == "DT_FLOAT") ofFloat32_.insert(&value);
  if (quantInfo.member("type") != "DT_INT8") return;
  grids_.resize(value.region().graph().valueIdLimit());
  grids_[value.id()] = {quantInfo.real("scale"), quantInfo.real("zero"), quantInfo.real("min"), quantInfo.real("max")};
}

const Grid* CodeGrids::gridOf(const Value& value) const {
  return value.id() < grids_.size() && grids_[value.id()] ? &*grids_[value.id()] : nullptr;
}

void CodeGrids::handOn(const Value& from, const Value& to) {
  if (gridOf(to) == nullptr) grids_[to.id()] = grids_[from.id()];
}

void CodeGrids::spread(const Graph& graph, std::span<const Record> ops) {
  if (grids_.empty()) return;
  std::vector<std::pair<const Node*, bool>> carriers;
  for (const Node& node : graph.main()) {
    const Record& op = ops[node.origins[0]];
    if (!node.operands().empty() && handsOnEntries(op)) carriers.emplace_back(&node, joins(op));
  }
  for (int round = 0; round < 2; ++round) {
    for (const auto& [node, isJoin] : carriers) {
      for (size_t i = 0; i < node->results().size() && !isJoin; ++i) handOn(*node->operand(0), *node->result(i));
    }
    for (size_t at = carriers.size(); at-- > 0;) {
      const auto [node, isJoin] = carriers[at];
      for (size_t i = 0; i < (isJoin ? node->operands().size() : 1) && node->results().size() == 1; ++i)
        handOn(*node->result(), *node->operand(i));
    }
  }
}

std::optional<CodeCall> CodeGrids::codesFor(const Node& node, const Record& op, const Constants& operands) const {
  const Grid* result = gridOf(*node.result());
  if (result == nullptr || operands.empty() || !hasInt8Kernel(op)) return std::nullopt;
  const bool keepsCodes = isMovement(op) || hasTypeAmong(op, {"Pooling", "ReLU"});
  for (size_t i = 0; i < operands.size(); ++i) {
    if (i > 0 && !isFloat(operands[i]->element())) continue;
    const Grid* grid = gridOf(*node.operand(i));
    if (grid == nullptr || (keepsCodes && (grid->scale != result->scale || grid->zero != result->zero)))
      return std::nullopt;
  }
  return CodeCall{*gridOf(*node.operand(0)), *result};
}

ConstantPtr CodeGrids::rounded(const Value& value, const ConstantPtr& tensor) const {
  const Grid* grid = gridOf(value);
  if (grid == nullptr || !isFloat(tensor->element())) return tensor;
  auto result = std::make_shared<Tensor>(Element::F32, tensor->dims());
  tensor->read(0, tensor->count(), result->data());
  for (float& real : result->elements<float>()) real = grid->realOf(grid->codeOf(real));
  return tagged(result, layoutOf(*tensor));
}

}  // namespace tomnn::check
