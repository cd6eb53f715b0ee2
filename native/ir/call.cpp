#include "ir/call.hpp"

#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {

BoundCall::BoundCall(const Node& node) : node_(node) {
  constants_.reserve(node.operands().size());
  pointers_.reserve(node.operands().size());
  for (const Value* operand : node.operands()) {
    constants_.push_back(operand->constant());
    pointers_.push_back(&operand->type);
  }
}

BoundCall::BoundCall(const Node& node, Constants operands) : node_(node), constants_(std::move(operands)) {
  for (const ConstantPtr& operand : constants_) owned_.push_back(typeOf(*operand));
  for (const Type& type : owned_) pointers_.push_back(&type);
}

Types inferTypes(const Node& node) {
  const size_t count = node.operands().size();
  if (count < node.op->minOperands || (node.op->maxOperands != OpDef::kMany && count > node.op->maxOperands)) {
    fail(Code::InvalidGraph, cat(node.op->name, " cannot take ", count, " operands"));
  }
  Types types = node.op->infer(BoundCall(node).call());
  for (Type& type : types) {
    if (!type.shape) {
      type.contents.reset();
      continue;
    }
    if (type.rank() > limits::kRank) fail(Code::LimitExceeded, cat("a rank of ", type.rank(), " is not supported"));
    for (const Dim& dim : type.dims()) {
      if (dim.isStatic() && dim.value() < 0) fail(Code::InvalidGraph, "the result would have a negative size");
    }
    if (type.contents &&
        (type.count() != std::ssize(*type.contents) || std::ssize(*type.contents) > kTrackedElements)) {
      type.contents.reset();
    }
  }
  return types;
}

}  // namespace tomnn
