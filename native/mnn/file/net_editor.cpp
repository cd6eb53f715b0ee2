#include "mnn/file/net_editor.hpp"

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

void NetEditor::append(const OpDef& kind, std::string_view name, const Ints& inputs, int64_t output) {
  Record& op = ops_.emplace_back(newOp(kind));
  op.setMember("defaultDimentionFormat", "NCHW");
  op.set("name", std::string(name));
  if (!inputs.empty()) op.setInts("inputIndexes", inputs);
  op.setInts("outputIndexes", {output});
}

void NetEditor::finish() {
  if (body_.type() == "Net" && body_.integer("tensorNumber") != 0) body_.set("tensorNumber", tensorCount());
  if (!ops_.empty() || body_.has(opList_)) body_.set(opList_, std::move(ops_));
  if (!names_.empty()) body_.set(nameList_, std::move(names_));
}

}  // namespace tomnn::mnn_file
