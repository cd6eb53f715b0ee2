#include "mnn/file/write/op_list_editor.hpp"

#include "mnn/ops/ops.hpp"
#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn {

int64_t OpListEditor::add(const OpDef& kind, const Ints& inputs) {
  const int64_t result = net_.addTensor(cat(current_->text("name"), "_", net_.tensorCount()));
  net_.append(kind, net_.nameOf(result), inputs, result);
  return result;
}

int64_t OpListEditor::constant(const ConstantPtr& value) {
  const int64_t result = add(mnn_op::Const, {});
  Record& blob = parameter();
  if (!value->dims().empty()) blob.setInts("dims", value->dims());
  blob.setMember("dataFormat", "NCHW");
  blob.setMember("dataType", isFloat(value->element()) ? "DT_FLOAT" : "DT_INT32");
  blob.set(isFloat(value->element()) ? "float32s" : "int32s", recipe::reshaped(value, {value->count()}));
  return result;
}

int64_t OpListEditor::unary(std::string_view function, int64_t x) {
  const int64_t result = add(mnn_op::UnaryOp, {x});
  parameter().setMember("opType", function);
  parameter().setMember("T", "DT_FLOAT");
  return result;
}

int64_t OpListEditor::binary(std::string_view function, int64_t a, int64_t b) {
  const int64_t result = add(mnn_op::BinaryOp, {a, b});
  parameter().setMember("opType", function);
  return result;
}

void OpListEditor::finishOp(bool isReplaced) {
  if (!isReplaced) return net_.append(std::move(*current_));
  net_.removeLastTensor();
  net_.lastOp().set("name", std::string(current_->text("name")));
  net_.lastOp().setInts("outputIndexes", current_->ints("outputIndexes"));
}

}  // namespace tomnn
