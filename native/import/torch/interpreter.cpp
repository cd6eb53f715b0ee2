#include "import/torch/interpreter.hpp"

#include "support/text.hpp"

namespace tomnn::torch {

Interpreter::Deeper::Deeper(Interpreter& interpreter) : depth_(interpreter.depth_) {
  constexpr int kDepth = 256;
  interpreter.heap_.spend(1);
  if (depth_ >= kDepth) fail(Code::LimitExceeded, cat("the model's code is nested more than ", kDepth, " deep"));
  ++depth_;
}

Interpreter::Interpreter(Archive& archive, Tensors& tensors)
    : OpRunner(tensors),
      archive_(archive),
      root_(archive.load("data", heap_)),
      constants_(archive.load("constants", heap_)) {
  const Class* type = root_.is(Kind::Instance) ? archive.findClass(root_.text) : nullptr;
  if (type == nullptr) fail(Code::DamagedFile, "the archive does not hold a module and its code");
  const auto method = type->methods.find("forward");
  if (method == type->methods.end() || method->second.parameters.empty()) {
    fail(Code::InvalidGraph, "the module has no forward method", "Export a module whose forward calls the method.");
  }
  forward_ = &method->second;
}

Object Interpreter::evaluateAlone(const Expression& expression) {
  Frame frame{heap_.make(Kind::Tuple, {}).cell};
  return evaluate(expression, frame);
}

Object Interpreter::run(Objects arguments) {
  arguments.insert(arguments.begin(), root_);
  try {
    restoreObjects();
    return call(*forward_, {std::move(arguments)}, {});
  } catch (Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    if (code == Code::Internal || code == Code::InvalidOption || code == Code::DamagedFile) throw;
    block(std::move(failure.diagnostics));
  } catch (const Raised& raised) {
    block({{Code::InvalidGraph, cat("the model raises an exception: ", raised.message)}});
  } catch (const UsesBlocked&) {
    if (blockers.empty()) fail(Code::Internal, "a refusal was lost");
  }
  return {Kind::Blocked};
}

void Interpreter::restoreObjects() {
  for (const Object& object : std::exchange(heap_.unrestored, {})) {
    // PyTorch's own classes have no code, and the ops that take them read their state.
    if (object.text.starts_with("__torch__.torch.classes.") || object.cell->items.size() != 1) continue;
    const Object state = std::exchange(heap_.edit(*object.cell), {})[0];
    callMethod(object, "__setstate__", {{state}});
  }
  readFirst_.clear();
  writtenFirst_.clear();
}

Object Interpreter::applyOp(const std::string& name, Arguments arguments, Frame& frame) {
  const std::string_view shortName = std::string_view(name).substr(name.rfind(':') + 1);
  std::string node = cat(frame.path, frame.path.empty() ? "" : "/", shortName);
  if (const int earlier = nameCounts_[node]++; earlier > 0 || frame.path.empty()) node += cat("#", earlier);
  const Cell* first = arguments.positional.empty() ? nullptr : arguments.positional[0].cell;
  if (name == "aten::dim") testedRanks_.insert(first);
  tensors_.addedBatchAxis |= name == "aten::unsqueeze" && frame.openBranches > 0 && testedRanks_.contains(first);

  AtenCall call(tensors_, std::move(arguments), archive_.version());
  Object result;
  try {
    result = attempt(node, name, call, [&] { return applyRow(name, call); });
  } catch (Raised& raised) {
    raised.isIncidental = shortName != "RaiseException";
    throw;
  }
  nameTensor(result, node);
  for (size_t i = 0; result.is(Kind::Tuple) && i < result.cell->items.size(); ++i)
    nameTensor(result.cell->items[i], cat(node, ":", i));
  return result;
}

}  // namespace tomnn::torch
