#include "export/mnn/op_list_editor.hpp"

#include "ops/recipes/recipes.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

const reflection::Field& fieldOf(const Record& table, const char* name) {
  return *table.table().fields()->LookupByKey(name);
}

}  // namespace

OpListEditor::OpListEditor(Record& body)
    : body_(body),
      opList_(body.type() == "Net" ? "oplists" : "nodes"),
      nameList_(body.type() == "Net" ? "tensorName" : "tensors"),
      names_(body.texts(nameList_).begin(), body.texts(nameList_).end()) {}

int64_t OpListEditor::add(std::string_view type, const Ints& inputs, std::string_view table) {
  if (takenNames_.empty()) takenNames_.insert(names_.begin(), names_.end());
  std::string name = cat(current_->text("name"), "_", names_.size());
  while (!takenNames_.insert(name).second) name += '_';
  names_.push_back(name);

  Record& op = ops_.emplace_back(current_->table());
  setMember(op, "type", type);
  setMember(op, "defaultDimentionFormat", "NCHW");
  op.set("name", std::move(name));
  if (!inputs.empty()) op.setInts("inputIndexes", inputs);
  op.setInts("outputIndexes", {std::ssize(names_) - 1});
  if (!table.empty()) {
    setMember(op, "main_type", table);
    op.set("main", Records{Record(*net_schema::unionMember(fieldOf(op, "main"), op.integer("main_type")))});
  }
  return std::ssize(names_) - 1;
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
  if (!isReplaced) return ops_.push_back(std::move(*current_));
  names_.pop_back();
  ops_.back().set("name", std::string(current_->text("name")));
  ops_.back().setInts("outputIndexes", current_->ints("outputIndexes"));
}

void OpListEditor::finish() {
  if (body_.has(opList_)) body_.set(opList_, std::move(ops_));
  if (takenNames_.empty()) return;
  if (body_.type() == "Net" && body_.integer("tensorNumber") != 0)
    body_.set("tensorNumber", static_cast<int64_t>(names_.size()));
  body_.set(nameList_, std::move(names_));
}

}  // namespace tomnn
