#include "mnn/file/net_editor.hpp"

#include "mnn_bfbs_generated.h"
#include "support/text.hpp"

namespace tomnn::mnn_file {

NetEditor::NetEditor(Record& body)
    : body_(body),
      opList_(body.type() == "Net" ? "oplists" : "nodes"),
      nameList_(body.type() == "Net" ? "tensorName" : "tensors"),
      names_(body.texts(nameList_).begin(), body.texts(nameList_).end()),
      taken_(names_.begin(), names_.end()) {}

int64_t NetEditor::addTensor(std::string_view name) {
  std::string unique(name);
  while (!taken_.insert(unique).second) unique += cat("_", names_.size());
  names_.push_back(std::move(unique));
  return tensorCount() - 1;
}

void NetEditor::append(std::string_view type, std::string_view name, const Ints& inputs, int64_t output) {
  Record& op = ops_.emplace_back(tableNamed("Op"));
  setMember(op, "type", type);
  setMember(op, "defaultDimentionFormat", "NCHW");
  op.set("name", std::string(name));
  if (!inputs.empty()) op.setInts("inputIndexes", inputs);
  op.setInts("outputIndexes", {output});
}

Record& NetEditor::addParameters(std::string_view table) {
  Record& op = ops_.back();
  setMember(op, "main_type", table);
  op.set("main", Records{Record(tableNamed(table))});
  return *op.child("main");
}

void NetEditor::finish() {
  if (body_.type() == "Net" && body_.integer("tensorNumber") != 0) body_.set("tensorNumber", tensorCount());
  if (!ops_.empty() || body_.has(opList_)) body_.set(opList_, std::move(ops_));
  if (!names_.empty()) body_.set(nameList_, std::move(names_));
}

const reflection::Object& tableNamed(std::string_view name) {
  return *reflection::GetSchema(::mnn::NetBinarySchema::data())->objects()->LookupByKey(cat("mnn.", name).c_str());
}

}  // namespace tomnn::mnn_file
