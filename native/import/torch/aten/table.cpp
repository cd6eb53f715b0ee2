#include "import/torch/aten/table.hpp"

#include <algorithm>
#include <map>

#include "import/common/custom_op.hpp"
#include "import/torch/torch.hpp"

namespace tomnn::torch {
namespace {

const std::map<std::string_view, OpRow>& allRows() {
  static const auto kRows = [] {
    std::map<std::string_view, OpRow> rows;
    for (const auto family :
         {languageOps, containerOps, arithmeticOps, activationOps, creationOps, viewOps, movementOps, indexingOps,
          reductionOps, linearOps, normalizationOps, poolingOps, resizeOps, recurrentOps, attentionOps, spectralOps}) {
      for (const OpRow& row : family()) {
        for (size_t start = 0, end = 0; start < row.names.size(); start = end + 1) {
          end = std::min(row.names.find(' ', start), row.names.size());
          rows.emplace(row.names.substr(start, end - start), row);
        }
      }
    }
    return rows;
  }();
  return kRows;
}

const OpRow* findRow(std::string_view name) {
  const auto found = allRows().find(name);
  return found == allRows().end() ? nullptr : &found->second;
}

// The op that an in-place one is a form of; empty for any other.
std::string pureForm(std::string_view name) {
  if (name == "__iand__" || name == "__ior__" || name == "__ixor__") return cat("__", name.substr(3));
  return name.ends_with('_') && !name.ends_with("__") ? std::string(name.substr(0, name.size() - 1)) : "";
}

[[noreturn]] void failUnsupported(std::string_view name) {
  if (name.starts_with("quantized::") || name.starts_with("quantize_")) {
    fail(Code::UnsupportedOp, "quantised TorchScript is not supported",
         "Convert the float model, with --weightQuantBits 8.");
  }
  if (name.starts_with("prepacked::")) {
    fail(Code::UnsupportedOp, "the op is not supported", "Save the model without optimize_for_mobile.");
  }
  fail(Code::UnsupportedOp, "the op is not supported", kCustomOpHint);
}

// Python's arithmetic shares its names with that on tensors.
bool staysNumber(std::string_view name, const AtenCall& call) {
  const bool makesTensor =
      name == "arange" || name == "linspace" || name == "eye" || name.ends_with("ensor") || name.ends_with("_window");
  return !makesTensor && call.peek(0).isNumber() && (call.size() == 1 || call.peek(1).isNumber());
}

Object dispatch(std::string_view name, AtenCall& call) {
  for (const auto apply : {applyToNumbers, applyToDoubles, applyToContainers, applyToComplex}) {
    if (const Object result = apply(name, call); !result.is(Kind::Unset)) return result;
  }
  Builder& build = call.tensors.build;
  const OpRow* row = findRow(name);
  Object target = call.keyword("out");
  if (row == nullptr) {
    row = findRow(pureForm(name));
    target = call.peek(0);
  }
  if (row == nullptr || (row->import.object != nullptr && !target.is(Kind::None))) failUnsupported(name);
  if (row->import.object != nullptr) return row->import.object(call, build);

  Value* value = row->import.tensor(call, build);
  if (!target.is(Kind::None)) {
    call.tensors.write(target, build.cast(value, call.tensors.read(target)->type.element));
    return target;
  }
  if (!staysNumber(name, call)) return call.result(value);
  return Object::ofNumber(name == "floor" || name == "ceil" ? build.cast(value, Element::I64) : value);
}

}  // namespace

Object applyAten(std::string_view qualifiedName, AtenCall& call) {
  const Object result = dispatch(qualifiedName.substr(qualifiedName.starts_with("aten::") ? 6 : 0), call);
  call.checkAllRead();
  return result;
}

void blockOperands(std::string_view qualifiedName, AtenCall& call) {
  if (!pureForm(qualifiedName.substr(qualifiedName.rfind(':') + 1)).empty()) call.tensors.block(call.peek(0));
  call.tensors.block(call.keyword("out"));
}

std::vector<ListedOp> listOps() {
  std::vector<ListedOp> ops;
  for (const auto& [name, row] : allRows()) ops.push_back({cat(name), cat(row.note)});
  return ops;
}

}  // namespace tomnn::torch
