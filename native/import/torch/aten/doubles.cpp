// Python's floats are doubles, also where they are known only at run time. Tensors that hold sizes are not.
#include <algorithm>
#include <array>

#include "import/torch/aten/table.hpp"

namespace tomnn::torch {
namespace {

struct Operator {
  std::string_view name;
  const OpDef* op;
  bool swaps = false;
};

constexpr std::array<Operator, 7> kArithmetic{{{"add", &op::Add},
                                               {"sub", &op::Sub},
                                               {"mul", &op::Mul},
                                               {"div", &op::Div},
                                               {"floordiv", &op::Div},
                                               {"prim::min", &op::Min},
                                               {"prim::max", &op::Max}}};
constexpr std::array<Operator, 6> kComparisons{{{"eq", &op::Equal},
                                                {"ne", &op::NotEqual},
                                                {"gt", &op::Greater},
                                                {"ge", &op::GreaterOrEqual},
                                                {"lt", &op::Greater, true},
                                                {"le", &op::GreaterOrEqual, true}}};
constexpr std::array<Operator, 3> kRoundings{{{"floor", &op::Floor}, {"ceil", &op::Ceil}, {"round", &op::Round}}};

const Operator* find(std::span<const Operator> operators, std::string_view name) {
  const auto found = std::ranges::find(operators, name, &Operator::name);
  return found == operators.end() ? nullptr : &*found;
}

bool isDouble(const Object& x) { return x.is(Kind::Float) || (x.is(Kind::Number) && isFloat(x.value->type.element)); }

Value* applyToOne(std::string_view name, AtenCall& call) {
  compose::Doubles& doubles = call.tensors.doubles;
  if (name == "neg") return doubles.binary(op::Mul, call.tensor(0), doubles.constant(-1));
  if (name == "Int" || name == "IntImplicit") return doubles.toInteger(call.tensor(0), Element::I64);
  const Operator* rounding = find(kRoundings, name);
  if (rounding == nullptr) return nullptr;
  Value* whole = doubles.rounded(*rounding->op, call.tensor(0));
  return name == "round" ? whole : call.tensors.build.cast(whole, Element::I64);
}

Value* applyToTwo(std::string_view name, AtenCall& call) {
  compose::Doubles& doubles = call.tensors.doubles;
  const Operator* arithmetic = find(kArithmetic, name);
  const Operator* found = arithmetic != nullptr ? arithmetic : find(kComparisons, name);
  if (found == nullptr) return nullptr;
  Value* a = call.tensor(found->swaps ? 1 : 0);
  Value* b = call.tensor(found->swaps ? 0 : 1);
  if (arithmetic == nullptr) return doubles.compare(*found->op, a, b);
  Value* result = doubles.binary(*found->op, a, b);
  return name == "floordiv" ? doubles.rounded(op::Floor, result) : result;
}

}  // namespace

Object applyToDoubles(std::string_view name, AtenCall& call) {
  const Object a = call.peek(0);
  const Object b = call.peek(1);
  Value* result = nullptr;
  if (call.size() == 1 && isDouble(a)) result = applyToOne(name, call);
  if (call.size() == 2 && a.isNumber() && b.isNumber() && (isDouble(a) || isDouble(b) || name == "div"))
    result = applyToTwo(name, call);
  return result != nullptr ? Object::ofNumber(result) : Object();
}

}  // namespace tomnn::torch
