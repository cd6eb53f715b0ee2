#include "passes/analysis/fixed_sizes.hpp"

#include <algorithm>
#include <optional>

#include "ops/baked_sizes.hpp"
#include "ops/expansions/ops.hpp"
#include "ops/match.hpp"
#include "ops/ops.hpp"

namespace tomnn {
namespace {

bool closesAnAxis(const Type& operand, const Type& result) {
  if (!operand.hasRank() || !result.hasRank()) return false;
  for (int64_t axis = 1; axis <= std::min(operand.rank(), result.rank()); ++axis) {
    if (!operand.dim(-axis).isStatic() && result.dim(-axis).isStatic()) return true;
  }
  return false;
}

bool fixesASize(const Call& call, const Type& result) {
  const Node& node = call.node;
  if (node.op->has(kElementwise) || isOneOf(node, {&op::Concat, &op::Expand, &op::Resize})) {
    const auto data = call.types.first(node.op->has(kElementwise) || node.is(op::Concat) ? call.arity() : 1);
    return std::ranges::any_of(data, [&](const Type* operand) { return closesAnAxis(*operand, result); });
  }
  if (call.arity() == 0 || !call.type(0).hasRank() || !result.hasRank()) return false;
  const Type& x = call.type(0);
  if (node.is(op::Reshape)) return call.constant(1) && product(x.dims()) != product(result.dims());
  if (node.is(op::Squeeze))
    return std::ranges::any_of(call.get(attr::axes), [&](int64_t axis) { return !x.dim(axis).isStatic(); });
  if (node.is(op::Conv)) return !x.dim(1).isStatic();
  return node.is(op::MatMul) && call.constant(1) && !x.dim(-1).isStatic();
}

}  // namespace

const Node* firstFixingASize(const Graph& graph) {
  std::vector<std::optional<Type>> opened(graph.valueIdLimit());
  for (const Value* input : graph.main().arguments()) {
    if (!input->type.hasRank()) continue;
    Dims dims = input->type.dims();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (dims[axis].isStatic() && isResizedByApps(*input, static_cast<int64_t>(axis))) dims[axis] = Dim::unknown();
    }
    if (dims != input->type.dims()) opened[input->id()] = Type{input->type.element, dims};
  }
  const auto isOpened = [&](const Value* value) { return opened[value->id()].has_value(); };
  for (const Node& node : graph.main()) {
    // A body is not looked into.
    if (!node.regions().empty() && std::ranges::any_of(capturedValues(node), isOpened)) return &node;
    if (std::ranges::none_of(node.operands(), isOpened)) continue;
    if (!node.regions().empty() || node.op->infer == nullptr) return &node;
    std::vector<const Type*> types;
    std::vector<const Type*> declared;
    Constants constants;
    for (const Value* operand : node.operands()) {
      const std::optional<Type>& type = opened[operand->id()];
      types.push_back(type ? &*type : &operand->type);
      declared.push_back(&operand->type);
      constants.push_back(operand->constant());
    }
    const Call call{node, node.attributes, types, constants};
    Types results = node.op->infer(call);
    // A size that was open all along may meet a number too, and ties nothing.
    if (fixesASize(call, results[0]) && !fixesASize({node, node.attributes, declared, constants}, node.result()->type))
      return &node;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].isStatic() || results[i].contents) opened[node.result(i)->id()] = std::move(results[i]);
    }
  }
  return nullptr;
}

}  // namespace tomnn
