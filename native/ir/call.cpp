#include "ir/call.hpp"

#include <algorithm>
#include <array>

#include "support/limits.hpp"
#include "support/text.hpp"

namespace tomnn {
namespace {

// Shape rules and lowering can then multiply two sizes, and use the largest 32-bit number for "to the end".
void checkSizes(const Type& type) {
  if (type.shape &&
      std::ranges::any_of(*type.shape, [](const Dim& dim) { return dim.isStatic() && dim.value() > INT32_MAX; }))
    fail(Code::LimitExceeded, cat("a tensor of ", describe(type), " has more elements than the runtime can index"));
}

void checkAttributes(const Node& node) {
  constexpr std::array<std::string_view, std::variant_size_v<AttributeValue>> kKinds{
      "an integer", "a float", "a text", "a list of integers", "a list of floats", "a constant"};
  for (const Attribute& given : node.attributes) {
    const size_t kind = declarationOf(*node.op, given.name).kind;
    if (given.value.index() == kind) continue;
    fail(Code::Internal,
         cat("the attribute '", given.name, "' must be ", kKinds[kind], ", not ", kKinds[given.value.index()]));
  }
  for (const AttributeDef* declared : node.op->attributes) {
    if (declared->isRequired && !node.attributes.has(*declared))
      fail(Code::Internal, cat(node.op->name, " needs the attribute '", declared->name, "'"));
  }
}

}  // namespace

const AttributeDef& declarationOf(const OpDef& op, std::string_view attribute) {
  const auto found = std::ranges::find(op.attributes, attribute, &AttributeDef::name);
  if (found != op.attributes.end()) return **found;
  std::string others;
  for (const AttributeDef* known : op.attributes) others += cat(others.empty() ? ", only " : ", ", known->name);
  fail(Code::Internal, cat(op.name, " has no attribute '", attribute, "'", others));
}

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

void checkArity(const Node& node) {
  const size_t count = node.operands().size();
  if (count < node.op->minOperands || (node.op->maxOperands != OpDef::kMany && count > node.op->maxOperands)) {
    fail(Code::InvalidGraph, cat(node.op->name, " cannot take ", count, " operands"));
  }
}

Types inferTypes(const Node& node) {
  checkArity(node);
  if (!node.op->isMnn()) checkAttributes(node);
  for (const Value* operand : node.operands()) checkSizes(operand->type);
  Types types = node.op->infer(BoundCall(node).call());
  for (Type& type : types) {
    if (!type.shape) {
      type.contents.reset();
      continue;
    }
    if (type.rank() > limits::kRank) fail(Code::LimitExceeded, cat("a rank of ", type.rank(), " is not supported"));
    checkSizes(type);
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
