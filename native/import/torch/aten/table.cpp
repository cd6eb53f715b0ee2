#include "import/torch/aten/table.hpp"

#include "import/common/custom_op.hpp"

namespace tomnn::torch {
namespace {

const Table& opTable() {
  static const Table kTable{languageOps, containerOps, arithmeticOps, activationOps, creationOps,      viewOps,
                            movementOps, indexingOps,  reductionOps,  linearOps,     normalizationOps, poolingOps,
                            resizeOps,   recurrentOps, attentionOps,  spectralOps};
  return kTable;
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
  const OpRow* row = opTable().find(name);
  Object target = call.keyword("out");
  if (row == nullptr) {
    row = opTable().find(pureForm(name));
    target = call.peek(0);
  }
  if (row == nullptr || (row->import.many && !target.is(Kind::None))) failUnsupported(name);
  if (row->import.many) return row->import.many(call, build);

  Value* value = row->import.one(call, build);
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

std::vector<ListedOp> listOps() { return opTable().list(); }

}  // namespace tomnn::torch
