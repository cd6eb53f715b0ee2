#include "import/torch/custom_ops.hpp"

#include <algorithm>

#include "import/common/custom_op.hpp"
#include "import/torch/aten/table.hpp"
#include "ops/custom.hpp"

namespace tomnn::torch {
namespace {

bool isComputed(const Object& object) {
  return object.is(Kind::Tensor) || object.is(Kind::Number) || object.is(Kind::Blocked);
}

void addList(CustomOp& op, const Objects& items) {
  Ints integers;
  Floats reals;
  for (const Object& item : items) {
    if (item.is(Kind::Text)) {
      op.appendText(item.text);
    } else if (item.is(Kind::Float)) {
      reals.push_back(static_cast<float>(item.real));
    } else if (item.isKnownNumber()) {
      integers.push_back(item.integer);
    } else {
      failKind(item, "a number or a text, in a custom op's list");
    }
  }
  op.integers(std::move(integers)).reals(std::move(reals));
}

void addArgument(CustomOp& op, Values& operands, std::string_view key, const Object& argument, Tensors& tensors) {
  if (argument.is(Kind::None)) return;
  if (isComputed(argument)) {
    operands.push_back(tensors.read(argument));
  } else if (argument.isSequence() && std::ranges::any_of(itemsOf(argument), isComputed)) {
    for (const Object& item : itemsOf(argument)) operands.push_back(tensors.read(item));
  } else if (argument.isSequence()) {
    addList(op.attribute(key), itemsOf(argument));
  } else if (argument.is(Kind::Text)) {
    op.attribute(key).text(argument.text);
  } else if (argument.is(Kind::Bool)) {
    op.attribute(key).flag(argument.integer != 0);
  } else if (argument.isKnownNumber()) {
    op.attribute(key).number(argument.real);
  } else {
    failKind(argument, "a tensor, a number or a text, as a custom op's argument");
  }
}

Object keepCustomOp(std::string_view name, AtenCall& call, const Objects& keywords) {
  const bool isInPlace = name.ends_with('_') && !name.ends_with("__");
  if (isInPlace) name.remove_suffix(1);
  CustomOp op("Torch", name.substr(name.starts_with("aten::") ? 6 : 0));
  Values operands;
  for (size_t i = 0; i < call.size(); ++i) addArgument(op, operands, cat("arg", i), call.at(i), call.tensors);
  for (size_t i = 0; i < keywords.size(); i += 2) {
    if (keywords[i].text == "out") AtenCall::refuse("a custom op with 'out'");
    addArgument(op, operands, keywords[i].text, call.keyword(keywords[i].text), call.tensors);
  }
  Builder& build = call.tensors.build;
  if (!isInPlace || !call.peek(0).is(Kind::Tensor))
    return call.tensors.fresh(op.build(build, operands, {std::nullopt})[0], false);
  const Type& type = operands[0]->type;
  call.tensors.write(call.peek(0), op.build(build, operands, {type.withElement(type.element)})[0]);
  return call.peek(0);
}

}  // namespace

Object applyOrKeep(std::string_view qualifiedName, AtenCall& call, const Objects& keywords) {
  try {
    return applyAten(qualifiedName, call);
  } catch (const Failure& failure) {
    if (failure.diagnostics.front().hint != kCustomOpHint) throw;
  }
  return keepCustomOp(qualifiedName, call, keywords);
}

Objects unpackCustomResults(const Object& first, size_t count, Tensors& tensors) {
  Value* value = tensors.read(first);
  Node* node = value->producedBy(mnn_op::Extra);
  if (node == nullptr) failKind(first, "a list or a tuple");
  Objects results{first};
  for (size_t i = 1; i < count; ++i) {
    if (i == node->results().size()) node->addResult(Type{value->type.element});
    results.push_back(tensors.fresh(node->result(i), false));
  }
  return results;
}

}  // namespace tomnn::torch
