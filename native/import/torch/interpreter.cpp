#include "import/torch/interpreter.hpp"

#include "import/common/stand_in.hpp"
#include "import/torch/aten/table.hpp"
#include "import/torch/custom_ops.hpp"
#include "support/text.hpp"

namespace tomnn::torch {
namespace {

// Without evaluating anything, since the call was refused.
Values valuesReadBy(const AtenCall& call) {
  Values reads;
  for (size_t i = 0; i < call.size(); ++i) {
    const Object argument = call.peek(i);
    for (const Object& item : argument.isSequence() ? argument.cell->items : Objects{argument}) {
      const bool isHeld = item.is(Kind::Tensor) && !item.cell->items.empty();
      reads.push_back(isHeld ? item.cell->items[0].value : item.value);
    }
  }
  return reads;
}

}  // namespace

Interpreter::Deeper::Deeper(Interpreter& interpreter) : depth_(interpreter.depth_) {
  constexpr int kDepth = 256;
  interpreter.heap_.spend(1);
  if (depth_ >= kDepth) fail(Code::LimitExceeded, cat("the model's code is nested more than ", kDepth, " deep"));
  ++depth_;
}

Interpreter::Interpreter(Archive& archive, Tensors& tensors)
    : archive_(archive),
      tensors_(tensors),
      heap_(tensors.heap),
      build_(tensors.build),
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

void Interpreter::block(std::vector<Diagnostic> diagnostics) {
  build_.graph().locate(diagnostics, build_.origins);
  blockers.insert(blockers.end(), diagnostics.begin(), diagnostics.end());
}

void Interpreter::nameResults(Object& result, const std::string& name) {
  const auto nameOne = [&](Object& tensor, const std::string& own) {
    if (!tensor.is(Kind::Tensor) && !tensor.is(Kind::Blocked)) return;
    if (tensor.is(Kind::Tensor)) {
      if (tensor.cell->items.empty()) return;
      Value* value = tensor.cell->items[0].value;
      if (value == nullptr || !value->name.empty()) return;
      value->name = own;
    }
    if (onTensor && build_.anchor().parent() == &build_.graph().main()) onTensor(own, tensor);
  };
  if (!result.is(Kind::Tuple)) return nameOne(result, name);
  for (size_t i = 0; i < result.cell->items.size(); ++i) nameOne(result.cell->items[i], cat(name, ":", i));
}

Object Interpreter::applyOp(const std::string& name, Arguments arguments, Frame& frame) {
  Graph& graph = build_.graph();
  const std::string_view shortName = std::string_view(name).substr(name.rfind(':') + 1);
  std::string node = cat(frame.path, frame.path.empty() ? "" : "/", shortName);
  if (const int earlier = nameCounts_[node]++; earlier > 0 || frame.path.empty()) node += cat("#", earlier);
  heap_.spend(4);
  build_.origins = {static_cast<uint32_t>(graph.sources.size())};
  graph.sources.push_back({node, name});
  ++opCounts[name];
  const Cell* first = arguments.positional.empty() ? nullptr : arguments.positional[0].cell;
  if (name == "aten::dim") testedRanks_.insert(first);
  addedBatchAxis |= name == "aten::unsqueeze" && frame.openBranches > 0 && testedRanks_.contains(first);

  const Objects keywords = arguments.keywords;
  AtenCall call(tensors_, std::move(arguments), archive_.version());
  Object result{Kind::Blocked};
  try {
    result = keepsCustomOps ? applyOrKeep(name, call, keywords) : applyAten(name, call);
  } catch (Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    if (stopsAtFirstBlocker || code == Code::Internal || code == Code::LimitExceeded) throw;
    block(std::move(failure.diagnostics));
  } catch (const UsesBlocked&) {
    result = {Kind::Blocked};
  } catch (Raised& raised) {
    raised.isIncidental = shortName != "RaiseException";
    throw;
  }
  if (result.is(Kind::Blocked)) {
    result.value = standIn(build_, valuesReadBy(call), {}, node);
    blockOperands(name, call);
  }
  nameResults(result, node);
  return result;
}

}  // namespace tomnn::torch
