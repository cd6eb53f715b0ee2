#include "ops/match.hpp"

#include <algorithm>

#include "ops/constants/recipes.hpp"
#include "ops/ops.hpp"

namespace tomnn {
namespace {

bool isNonNegative(const Value* value, int depth) {
  if (value->type.element == Element::Bool || value->type.element == Element::U8) return true;
  if (value->type.contents) return std::ranges::none_of(*value->type.contents, &Dim::mayBeNegative);
  const Node* node = value->producer();
  if (node == nullptr || depth == 0) return false;
  const auto operandIs = [&](size_t index) { return isNonNegative(node->operand(index), depth - 1); };
  if (const ConstantPtr constant = value->constant()) {
    return constant->count() <= (1 << 20) && std::ranges::all_of(toFloats(*constant), [](float x) { return x >= 0; });
  }
  if (isOneOf(*node, {&op::Relu, &op::Sigmoid, &op::NonZero, &op::ArgMin, &op::ArgMax, &op::Shape})) return true;
  if (node->is(op::Clip)) return node->get(attr::min) >= 0;
  if (node->is(op::TopK)) return value == node->result(1);
  if (node->is(op::Range)) return operandIs(0) && operandIs(2);
  if (node->is(op::Max)) return operandIs(0) || operandIs(1);
  if (node->is(op::Cast)) return sizeOf(value->type.element) >= 4 && operandIs(0);
  if (isOneOf(*node, {&op::Add, &op::Mul, &op::Min}))
    return sizeOf(value->type.element) >= 4 && operandIs(0) && operandIs(1);
  return isOneOf(*node,
                 {&op::Reshape, &op::Squeeze, &op::Unsqueeze, &op::Transpose, &op::Slice, &op::Expand, &op::Gather}) &&
         operandIs(0);
}

}  // namespace

bool isOneOf(const Node& node, std::initializer_list<const OpDef*> ops) {
  return std::ranges::find(ops, node.op) != ops.end();
}

Node* soleProducer(const Value* value, const OpDef& op, const Node& reader) {
  Node* producer = value->producedBy(op);
  if (producer == nullptr || producer->parent() != reader.parent() || value->uses().size() > reader.operands().size())
    return nullptr;
  return std::ranges::all_of(value->uses(), [&](const Use& use) { return use.node == &reader; }) ? producer : nullptr;
}

Node* soleReader(const Value* value, const OpDef& op) {
  Node* reader = value->hasOneUse() ? value->uses()[0].node : nullptr;
  return reader != nullptr && reader->is(op) && reader->parent() == &value->region() ? reader : nullptr;
}

std::optional<float> numberOf(const Value* value) {
  const ConstantPtr constant = value->constant();
  return constant && constant->count() == 1 ? std::optional(toFloats(*constant)[0]) : std::nullopt;
}

std::optional<Ints> intsOf(const Value* value) {
  const ConstantPtr constant = value->constant();
  return constant ? std::optional(toInts(*constant)) : std::nullopt;
}

bool isFilledWith(const Value* value, float number) {
  const ConstantPtr constant = value->constant();
  return constant && recipe::isSplat(*constant, number);
}

std::optional<WithConstant> splitConstant(const Node& node) {
  if (node.operands().size() != 2) return std::nullopt;
  ConstantPtr first = node.operand(0)->constant();
  ConstantPtr second = node.operand(1)->constant();
  if ((first == nullptr) == (second == nullptr)) return std::nullopt;
  return first ? WithConstant{node.operand(1), std::move(first), true}
               : WithConstant{node.operand(0), std::move(second), false};
}

ConstantPtr alongAxis(const ConstantPtr& constant, const Type& type, int64_t axis) {
  const Ints& dims = constant->dims();
  if (!type.hasRank() || std::ssize(dims) > type.rank() || axis >= type.rank() || !type.dim(axis).isStatic())
    return nullptr;
  const int64_t size = type.dim(axis).value();
  const int64_t own = checkedAxis(axis, type.rank()) - (type.rank() - std::ssize(dims));
  if (constant->count() != 1 && (own < 0 || dims[own] != size || constant->count() != size)) return nullptr;
  return recipe::broadcasted(recipe::reshaped(constant, {constant->count()}), {size});
}

bool isNonNegative(const Value* value) { return isNonNegative(value, 5); }

}  // namespace tomnn
