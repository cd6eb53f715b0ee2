// Arithmetic on sizes that the source does in doubles: 90 * 0.7 is just below 63 there, and is 63 in floats. Each
// double is a float in the graph, and this remembers what it stands for. Only rounding and comparing it read that, so
// a double that merely scales a tensor costs nothing.
#pragma once

#include <optional>
#include <unordered_map>

#include "ops/builder.hpp"

namespace tomnn::compose {

// As recipe::fromDoubles. A constant of a few elements keeps their doubles too, for the class below.
ConstantPtr doubleConstant(const ConstantPtr& bits);

class Doubles {
 public:
  explicit Doubles(Builder& build) : build_(build) {}

  Value* constant(double number);

  // For a format with tensors of doubles. These act as the Builder's do, and on a few elements as those below do.
  Value* apply(const OpDef& op, const Values& operands);
  Value* cast(Value* x, Element to);

  // Each operand here is a scalar: a double, an integer, or a float that stands for nothing more than itself.
  // Add, Sub, Mul, Div, Min or Max.
  Value* binary(const OpDef& op, Value* a, Value* b);
  // Equal, NotEqual, Greater or GreaterOrEqual.
  Value* compare(const OpDef& op, Value* a, Value* b);
  // Floor, Ceil or Round. The result is a float.
  Value* rounded(const OpDef& op, Value* x);
  // Rounds towards zero.
  Value* toInteger(Value* x, Element element);

 private:
  struct Meaning {
    std::optional<double> number = {};
    Value* wide = nullptr;
    // The float lies between the same integers as the double.
    bool roundsAlike = false;
  };

  Meaning meaningOf(const Value* x);
  bool isExactInFloats(const Value* x);
  Value* widened(Value* x);
  Value* wideResult(const OpDef& op, Value* a, Value* b);
  Value* elementOf(Value* x, size_t index);
  Value* byElement(Value* inFloats, const Values& operands, const std::function<Value*(const Values&)>& compute);

  Builder& build_;
  std::unordered_map<const Value*, Meaning> meanings_;
  std::unordered_map<const Value*, Values> elements_;
};

}  // namespace tomnn::compose
