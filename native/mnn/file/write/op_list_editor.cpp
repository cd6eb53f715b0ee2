#include "mnn/file/write/op_list_editor.hpp"

#include "ops/constants/recipes.hpp"
#include "support/text.hpp"

namespace tomnn {

int64_t OpListEditor::add(std::string_view type, const Ints& inputs, std::string_view table) {
  const int64_t result = net_.addTensor(cat(current_->text("name"), "_", net_.tensorCount()));
  net_.append(type, net_.nameOf(result), inputs, result);
  if (!table.empty()) net_.addParameters(table);
  return result;
}

int64_t OpListEditor::constant(const ConstantPtr& value) {
  const int64_t result = add("Const", {}, "Blob");
  Record& blob = parameter();
  if (!value->dims().empty()) blob.setInts("dims", value->dims());
  setMember(blob, "dataFormat", "NCHW");
  setMember(blob, "dataType", isFloat(value->element()) ? "DT_FLOAT" : "DT_INT32");
  blob.set(isFloat(value->element()) ? "float32s" : "int32s", recipe::reshaped(value, {value->count()}));
  return result;
}

int64_t OpListEditor::unary(std::string_view function, int64_t x) {
  const int64_t result = add("UnaryOp", {x}, "UnaryOp");
  setMember(parameter(), "opType", function);
  setMember(parameter(), "T", "DT_FLOAT");
  return result;
}

int64_t OpListEditor::binary(std::string_view function, int64_t a, int64_t b) {
  const int64_t result = add("BinaryOp", {a, b}, "BinaryOp");
  setMember(parameter(), "opType", function);
  return result;
}

void OpListEditor::finishOp(bool isReplaced) {
  if (!isReplaced) return net_.append(std::move(*current_));
  net_.removeLastTensor();
  net_.lastOp().set("name", std::string(current_->text("name")));
  net_.lastOp().setInts("outputIndexes", current_->ints("outputIndexes"));
}

}  // namespace tomnn
