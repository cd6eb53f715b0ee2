#include "import/torch/aten/table.hpp"

#include "import/common/custom_op.hpp"

namespace tomnn::torch {
namespace {

const Table& opTable() {
  static const Table kTable{languageOps, containerOps, arithmeticOps, activationOps, creationOps,      viewOps,
                            movementOps, indexingOps,  reductionOps,  linearOps,     normalizationOps, poolingOps,
                            resizeOps,   recurrentOps, attentionOps,  spectralOps,   complexOps,       matrixOps,
                            orderOps,    segmentOps,   quantizedOps,  packedOps};
  return kTable;
}

// The op that an in-place one is a form of; empty for any other.
std::string pureForm(std::string_view name) {
  if (isAmong(name, {"__iand__", "__ior__", "__ixor__", "__ilshift__", "__irshift__"}))
    return cat("__", name.substr(3));
  return name.ends_with('_') && !name.ends_with("__") ? std::string(name.substr(0, name.size() - 1)) : "";
}

[[noreturn]] void failUnsupported(std::string_view name) {
  if (name.starts_with("quantized") || name.starts_with("quantize_")) {
    fail(Code::UnsupportedOp, "the quantised op is not supported",
         "Convert the float model, with --weightQuantBits 8.");
  }
  fail(Code::UnsupportedOp, "the op is not supported", kCustomOpHint);
}

// A view op's result, as a tensor of its own or a list of such.
Object copied(AtenCall& call, const Object& view) {
  if (!view.isSequence()) return call.apply("clone", {view});
  Objects copies;
  for (const Object& item : itemsOf(view)) copies.push_back(call.apply("clone", {item}));
  return call.heap.make(Kind::List, std::move(copies));
}

// Python's arithmetic shares its names with that on tensors.
bool staysNumber(std::string_view name, const AtenCall& call) {
  const bool makesTensor =
      isAmong(name, {"arange", "linspace", "logspace", "eye", "randperm", "tril_indices", "triu_indices"}) ||
      name.ends_with("freq") || name.ends_with("ensor") || name.ends_with("_window");
  return !makesTensor && call.peek(0).isNumber() && (call.size() == 1 || call.peek(1).isNumber());
}

Object dispatch(std::string_view name, AtenCall& call) {
  call.name = name;
  for (const auto apply : {applyToNumbers, applyToDoubles, applyToContainers, applyToComplex}) {
    if (const Object result = apply(name, call); !result.is(Kind::Unset)) return result;
  }
  Builder& build = call.tensors.build;
  const OpRow* row = opTable().find(name);
  Object target = call.keyword("out");
  if (const std::string_view view = name.substr(0, name.rfind("_copy"));
      row == nullptr && name.ends_with("_copy") && opTable().find(view))
    return copied(call, dispatch(view, call));
  if (row == nullptr) {
    call.name = call.heap.keep(pureForm(name));
    row = opTable().find(call.name);
    target = call.peek(0);
    call.isInPlace = true;
  }
  if (row == nullptr) failUnsupported(name);
  if (isAmong(name,
              {"unsqueeze_", "squeeze_", "transpose_", "t_", "swapaxes_", "swapdims_", "resize_", "as_strided_"})) {
    const Object view = row->import.many(call, build);
    call.tensors.become(target, view);
    return view;
  }
  if (row->import.many && !target.is(Kind::None)) failUnsupported(name);
  if (row->import.many) return row->import.many(call, build);

  Value* value = row->import.one(call, build);
  const Object quantized = keepQuantized(call, value);
  if (!target.is(Kind::None)) {
    if (!quantized.is(Kind::Unset)) value = call.tensors.read(quantized);
    call.tensors.write(target, build.cast(value, call.tensors.read(target)->type.element));
    return target;
  }
  if (!quantized.is(Kind::Unset)) return quantized;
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
