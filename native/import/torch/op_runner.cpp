#include "import/torch/op_runner.hpp"

#include "import/common/stand_in.hpp"
#include "import/torch/aten/table.hpp"
#include "import/torch/custom_ops.hpp"

namespace tomnn::torch {
namespace {

void showArgument(SourceNode& source, std::string_view name, const Object& argument) {
  constexpr size_t kLongestList = 16;
  if (argument.is(Kind::Float)) source.addAttribute(name, static_cast<float>(argument.real));
  if (argument.is(Kind::Int) || argument.is(Kind::Bool)) source.addAttribute(name, argument.integer);
  if (argument.is(Kind::Text)) source.addAttribute(name, std::string(argument.text));
  if (!argument.isSequence() || argument.cell->items.empty() || argument.cell->items.size() > kLongestList) return;
  Ints numbers;
  for (const Object& item : argument.cell->items) {
    if (!item.is(Kind::Int)) return;
    numbers.push_back(item.integer);
  }
  source.addAttribute(name, numbers);
}

// The file names only the arguments that must be named.
SourceNode sourceOfCall(SourceNode source, const Arguments& arguments) {
  for (size_t i = 0; i < arguments.positional.size(); ++i)
    showArgument(source, cat("argument ", i), arguments.positional[i]);
  for (size_t i = 0; i + 1 < arguments.keywords.size(); i += 2)
    showArgument(source, arguments.keywords[i].text, arguments.keywords[i + 1]);
  return source;
}

// Without evaluating anything, since the call was refused.
Values valuesReadBy(const AtenCall& call) {
  Values reads;
  for (size_t i = 0; i < call.size(); ++i) {
    const Object argument = call.peek(i);
    for (const Object& item : argument.isSequence() ? argument.cell->items : Objects{argument}) {
      const bool isHeld = item.isTensor() && !item.cell->items.empty();
      reads.push_back(isHeld ? item.cell->items[0].value : item.value);
    }
  }
  return reads;
}

}  // namespace

void OpRunner::block(std::vector<Diagnostic> diagnostics) {
  build_.graph().locate(diagnostics, build_.origins);
  blockers.insert(blockers.end(), diagnostics.begin(), diagnostics.end());
}

void OpRunner::nameTensor(Object& tensor, const std::string& name) {
  if (!tensor.is(Kind::Tensor) && !tensor.is(Kind::Blocked)) return;
  if (tensor.is(Kind::Tensor)) {
    if (tensor.cell->items.empty()) return;
    Value* value = tensor.cell->items[0].value;
    if (value == nullptr || !value->name.empty()) return;
    value->name = name;
  }
  if (onTensor && build_.anchor().parent() == &build_.graph().main()) onTensor(name, tensor);
}

Object OpRunner::applyRow(const std::string& op, AtenCall& call) const {
  return keepsCustomOps ? applyOrKeep(op, call, call.arguments().keywords) : applyAten(op, call);
}

Object OpRunner::attempt(const std::string& node, const std::string& op, AtenCall& call,
                         const std::function<Object()>& apply) {
  Graph& graph = build_.graph();
  heap_.spend(4);
  build_.origins = {static_cast<uint32_t>(graph.sources.size())};
  graph.sources.push_back(sourceOfCall({node, op}, call.arguments()));
  ++opCounts[op];
  Object result{Kind::Blocked};
  try {
    result = apply();
  } catch (Failure& failure) {
    const Code code = failure.diagnostics.front().code;
    if (stopsAtFirstBlocker || code == Code::Internal || code == Code::LimitExceeded) throw;
    block(std::move(failure.diagnostics));
  } catch (const UsesBlocked&) {
    result = {Kind::Blocked};
  }
  if (result.is(Kind::Blocked)) {
    result.value = standIn(build_, valuesReadBy(call), {}, node);
    blockOperands(op, call);
  }
  return result;
}

}  // namespace tomnn::torch
