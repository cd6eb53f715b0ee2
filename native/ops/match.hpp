// Questions that passes ask of the graph.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "ir/graph.hpp"

namespace tomnn {

bool isOneOf(const Node& node, std::initializer_list<const OpDef*> ops);

// The producer, if it is that op and nothing but `reader` reads the value.
Node* soleProducer(const Value* value, const OpDef& op, const Node& reader);
// The reader, if there is only one, it is that op, and it runs exactly when the value is made.
Node* soleReader(const Value* value, const OpDef& op);

// The element of a constant that has exactly one.
std::optional<float> numberOf(const Value* value);
// Empty unless the value is constant.
std::optional<Ints> intsOf(const Value* value);
bool isFilledWith(const Value* value, float number);

// A node of two operands of which exactly one is constant.
struct WithConstant {
  Value* variable;
  ConstantPtr constant;
  bool constantIsFirst;
};
std::optional<WithConstant> splitConstant(const Node& node);

// The constant as a vector with one element for each index of `axis`, if it varies along that axis only and does not
// widen `type` when it is broadcast to it.
ConstantPtr alongAxis(const ConstantPtr& constant, const Type& type, int64_t axis);

// False where the value might hold a negative number.
bool isNonNegative(const Value* value);

}  // namespace tomnn
