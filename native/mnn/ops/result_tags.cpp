#include "mnn/ops/result_tags.hpp"

#include <algorithm>

#include "mnn/ops/ops.hpp"

namespace tomnn::mnn_file {
namespace {

std::string_view typeNamed(std::string_view dataType) {
  if (isAmong(dataType, {"DT_FLOAT", "DT_DOUBLE", "DT_HALF"})) return "float32";
  if (isAmong(dataType, {"DT_INT32", "DT_INT64", "DT_BOOL", "DT_QINT32"})) return "int32";
  if (isAmong(dataType, {"DT_INT8", "DT_QINT8"})) return "int8";
  return isAmong(dataType, {"DT_UINT8", "DT_QUINT8"}) ? "uint8" : "unknown";
}

Layout layoutNamed(std::string_view format) {
  return format == "NHWC" ? Layout::NHWC : format == "NC4HW4" ? Layout::NC4HW4 : Layout::NCHW;
}

// The operand whose tag a result inherits.
Tag inheritedTag(const RuntimeOp& row, std::span<const Tag> operands) {
  if (operands.empty()) return {};
  const size_t index = row.def == &mnn_op::BinaryOp && operands.front().isConstant ? 1 : row.likeOperand;
  const Tag& tag = operands[std::min(index, operands.size() - 1)];
  return {tag.type, tag.layout};
}

}  // namespace

Tag resultTag(const Record& op, size_t result, std::span<const Tag> operands) {
  const std::string_view type = op.member("type");
  const RuntimeOp& row = rowOf(type);
  const Record* parameter = op.child("main");
  const std::string_view table = parameter != nullptr ? parameter->type() : "";
  if (table == "Input") return {typeNamed(parameter->member("dtype")), layoutNamed(parameter->member("dformat"))};
  if (table == "Blob")
    return {typeNamed(parameter->member("dataType")), layoutNamed(parameter->member("dataFormat")), true};
  if (row.measures) return {"int32", layoutNamed(op.member("defaultDimentionFormat"))};

  Tag tag = inheritedTag(row, operands);
  const bool compares =
      parametersIf(op, mnn_op::BinaryOp) != nullptr &&
      isAmong(parameter->member("opType"), {"GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "EQUAL", "NOTEQUAL"});
  if (table == "TensorConvertInfo") {
    tag.layout = layoutNamed(parameter->member("dest"));
  } else if (table == "CastParam") {
    tag.type = typeNamed(parameter->member("dstT"));
  } else if (row.def->table == "ArgMax") {
    tag.type = tag.layout == Layout::NC4HW4 ? "float32" : "int32";
  } else if (compares || (result > 0 && row.alsoGivesIndexes)) {
    tag.type = "int32";
    if (row.def == &mnn_op::TopKV2 && operands.size() > 1) tag.layout = operands[1].layout;
  } else if (!row.gives.empty()) {
    tag.type = row.gives;
  } else if (type.starts_with("TensorArray")) {
    tag.type = Tag().type;
  }
  return tag;
}

}  // namespace tomnn::mnn_file
